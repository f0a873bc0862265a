"""The command line. Commands import Spark and numba only once their arguments are known good."""

from habitus.cli.app import main

__all__ = ["main"]
