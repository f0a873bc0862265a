"""Pairs, their communities, and encounters derived from visits."""
