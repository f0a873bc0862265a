"""Seeded synthetic data with the structure of the real thing."""
