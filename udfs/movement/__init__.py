"""Stays, trips, places, flows, homes and day shapes, from batches of trajectories."""
