"""Definitions that all layers share: table schemas, settings, units, date ranges and errors."""
