"""The words that all layers share: tables, settings, units, spans and errors."""
