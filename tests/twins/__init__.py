"""Slow, literal versions of the methods, which share no code with the package that they check."""
