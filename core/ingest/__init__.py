"""Reads a user's files or tables, checks each record, and adds them to the lake's input tables."""
