"""Graph-based mobility profiles."""
