"""Entropies, their bounds on predictability, and wavelet rhythms."""
