"""Regularity of visits."""
