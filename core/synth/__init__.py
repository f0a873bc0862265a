"""Seeded synthetic data about a made-up city, structured like real records."""
