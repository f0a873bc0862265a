"""Periodic and regular encounter communities."""
