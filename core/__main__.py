"""The entry point of `python -m habitus` and of the `habitus` command."""

import gc
import os


def run() -> None:
    """Tune this process for running a single command, and then run it."""
    # The engine keeps every core busy, so the libraries' own threads would only get in its way.
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        os.environ.setdefault(name, "1")
    # Imports create a million objects that are never freed. At the default threshold, the garbage
    # collector spends a fifth of a small job scanning them.
    gc.set_threshold(200_000)

    from habitus.cli import main

    try:
        main()
    finally:
        gc.freeze()  # Otherwise the collector would scan all those objects again at exit.


if __name__ == "__main__":
    run()
