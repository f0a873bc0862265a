"""Temporal activity motifs."""
