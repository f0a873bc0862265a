"""Packing visits into one row a user."""
