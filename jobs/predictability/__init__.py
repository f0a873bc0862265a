"""Predictability and its states."""
