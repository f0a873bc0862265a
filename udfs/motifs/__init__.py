"""Days, candidates and topologies."""
