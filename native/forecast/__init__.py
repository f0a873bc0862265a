"""Kernels that guess each visit's place from the visits before it."""
