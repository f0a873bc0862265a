"""Synthetic visits, taps, encounters and usage for a batch of people."""
