"""61M taps of 1.17M cards over 28 days, through `ingest` and `run` with default settings."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import SCALE, Cost, both, habitus, heading, memory, scratch, slower
from benchmarks.inputs import CARDS, DAYS, FOUR_JOBS, row_count, synthetic
from habitus.udfs.synth.visits import when


def ingest_and_four_jobs(lake: Path, *source: Path) -> tuple[Cost, Cost]:
    """The cost of the ingest, and that of both."""
    ingest = habitus("ingest", "visits", *source, "--lake", lake)
    return ingest, both(ingest, habitus("run", *FOUR_JOBS, "--lake", lake))


def durations(lake: Path) -> list[tuple[str, float]]:
    """Each run's job and seconds, in order."""
    runs = pq.read_table(list((lake / "runs").glob("*.parquet"))).sort_by("finished")
    return [(run["job"], run["duration_s"]) for run in runs.to_pylist()]


def write_one_heavy_card(taps: Path, out: Path) -> None:
    """A card with a million of the taps, at the stations of others."""
    some = pq.read_table(next(taps.glob("*.parquet")))
    count = round(1_000_000 * SCALE)
    some = some.take(np.arange(count) % len(some)).set_column(
        0, "card_id", pa.repeat("heavy", count)
    )
    pq.write_table(
        some.set_column(
            1, "tap_time", when(np.linspace(0, DAYS * 86_400 - 1, count).astype(np.int64))[0]
        ),
        out,
    )


def write_next_day(first_day: Path, out: Path) -> None:
    rows = pq.read_table(first_day)
    pq.write_table(
        rows.set_column(
            1, "tap_time", pc.add(rows["tap_time"], pa.scalar(DAYS * 86_400, pa.duration("s")))
        ),
        out,
    )


heading("Whole processes.")
with scratch() as folder:
    root = Path(folder)
    taps, lake = synthetic("taps", CARDS, DAYS, root / "taps"), root / "lake"
    ingest, four = ingest_and_four_jobs(lake, taps)
    whole = both(four, habitus("run", "--lake", lake))
    stages = ", ".join(f"{job} {taken:.0f} s" for job, taken in durations(lake))
    print(f"| {row_count(taps):,} taps | {stages} | | | |", flush=True)
    memory("`ingest` and `run`", whole, 8)

    sliced = habitus("run", "--lake", lake, "--where", "user_id LIKE '%7'", "--as", "tenth")
    run_s = whole.seconds - ingest.seconds
    slower("a slice of a tenth of the users, against the run", sliced.seconds, run_s, 1 / 3)

    write_next_day(synthetic("taps", CARDS, 1, root / "day"), root / "next.parquet")
    added = habitus("ingest", "visits", root / "next.parquet", "--lake", lake)
    slower("the ingest of a 29th day, against the full one", added.seconds, ingest.seconds, 1 / 6)
    extended, anew = (habitus("trajectories", "--lake", lake, *how) for how in ([], ["--force"]))
    slower("`trajectories` after it, against packing anew", extended.seconds, anew.seconds, 0.5)
    shutil.rmtree(lake)

    write_one_heavy_card(taps, root / "heavy.parquet")
    _, skewed = ingest_and_four_jobs(lake, taps, root / "heavy.parquet")
    slower(
        "four jobs with one more card of 1M taps, against without",
        skewed.seconds,
        four.seconds,
        1.2,
    )
    shutil.rmtree(lake)

    _, triple = ingest_and_four_jobs(lake, synthetic("taps", 3 * CARDS, DAYS, root / "triple"))
    slower("four jobs on three times the taps and cards", triple.seconds, four.seconds, 3.3)
    memory("the same", triple, 8)
