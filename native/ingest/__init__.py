"""Kernels that hash lines, read times, and pair entries with exits."""
