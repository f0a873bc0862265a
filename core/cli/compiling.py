"""Shortens a first demo, which is mostly numba compiling on one core.

A second process runs the last jobs on a few synthetic people, and so leaves their kernels in the
cache while the demo is still compiling those of the first.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from habitus.engine.choice import EMBEDDED, Choice
from habitus.engine.machine import cores


@contextmanager
def compiling_ahead(engine: Choice) -> Iterator[None]:
    """Within the block, if no kernel has been compiled yet and a core is free to do it."""
    from habitus.native.shared.jit import is_cache_empty

    if engine.name != EMBEDDED or cores() < 2 or not is_cache_empty():
        yield
        return
    nowhere = subprocess.DEVNULL  # If it fails, the demo compiles for itself.
    with subprocess.Popen(
        [sys.executable, "-m", __name__], stdout=nowhere, stderr=nowhere
    ) as helper:
        try:
            yield
        finally:
            helper.kill()


def _run_the_last_jobs() -> None:
    from pyspark.sql import functions as F

    import habitus
    from habitus.synth.generate import generate
    from habitus.udfs.synth.visits import Population

    spark, population = habitus.session(EMBEDDED), Population(users=60, days=28, seed=0)
    for kind, job in ("encounters", habitus.encounters), ("visits", habitus.profiles):
        rows = generate(spark, kind, population).withColumn("utc_offset_s", F.col("offset") * 60)
        for table in job(rows).values():
            table.count()


if __name__ == "__main__":
    _run_the_last_jobs()
