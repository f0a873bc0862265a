"""Kernels for trips, homes and workplaces, the classic measures, and day shapes."""
