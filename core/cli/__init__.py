"""The command line. Commands import an engine and numba only when they need them."""

from habitus.cli.app import main

__all__ = ["main"]
