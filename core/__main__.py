"""`python -m habitus`, and the `habitus` command: a process that exists to run one command."""

import gc
import os


def run() -> None:
    # The engine keeps every core busy, so the libraries' own threads would only get in its way.
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        os.environ.setdefault(name, "1")
    # Imports make a million objects that never die. Searching them takes a fifth of a small job.
    gc.set_threshold(200_000)

    from habitus.cli import main

    try:
        main()
    finally:
        gc.freeze()  # They are searched again at exit.


if __name__ == "__main__":
    run()
