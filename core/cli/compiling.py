"""Shortens a first demo, which is mostly numba compiling on one core.

A second process runs the demo's last jobs on a few synthetic people. That puts their kernels in
numba's disk cache while the demo is still compiling the kernels of its first jobs.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from habitus.engine.choice import EMBEDDED, Choice
from habitus.engine.machine import cores


@contextmanager
def compiling_ahead(engine: Choice) -> Iterator[None]:
    """Run that second process during the block, if it would help.

    It helps on the embedded engine, with two cores or more, when no kernel has been compiled yet.
    """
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
