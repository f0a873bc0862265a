"""Sail, which serves the Spark API inside this process: the engine for one machine."""
