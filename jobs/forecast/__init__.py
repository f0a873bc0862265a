"""A forecast of each next place, beside the bound on predictability."""
