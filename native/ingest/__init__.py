"""Kernels that read times, and that pair entries with exits."""
