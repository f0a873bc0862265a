"""The Python API. Its functions are reached as `habitus.<name>`."""
