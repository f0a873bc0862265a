"""Usage communities."""
