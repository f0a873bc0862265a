"""Entropies, their states through the week, and the regression on activities."""
