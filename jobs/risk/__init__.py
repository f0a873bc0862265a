"""How easily people are recognised from a few known visits."""
