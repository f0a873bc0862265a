"""58M taps of 1.17M cards over 28 days, through `ingest` and `run` with default settings."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.harness import SCALE, Cost, floor, habitus, heading, memory, scratch, slower
from habitus.udfs.synth.visits import when

CARDS, DAYS = round(1_170_000 * SCALE), 28


def through(lake: Path, *source: object) -> tuple[Cost, Cost]:
    """The cost of ingest, and of ingest and run together."""
    ingest, run = (
        habitus("ingest", "visits", *source, "--lake", lake),
        habitus("run", "--lake", lake),
    )
    return ingest, Cost(ingest.seconds + run.seconds, *map(max, ingest[1:], run[1:], strict=True))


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


heading("Whole processes. Other: the floor, unless named.")
with scratch() as folder:
    root = Path(folder)
    for name, cards, days in ("taps", CARDS, DAYS), ("tenth", CARDS // 10, DAYS), ("day", CARDS, 1):
        habitus("synth", "taps", "--users", cards, "--days", days, "--out", root / name)

    label = (
        f"{sum(pq.read_metadata(path).num_rows for path in (root / 'taps').glob('*.parquet')):,} "
        "taps"
    )
    least = floor("parquet", root / "taps", root / "floor", "card_id")
    ingest, whole = through(root / "lake", root / "taps")
    slower(f"{label}, ingest", ingest.seconds, least.seconds, 2.5)
    slower(f"{label}, ingest and run", whole.seconds, least.seconds, 5)
    stages = ", ".join(f"{job} {taken:.0f} s" for job, taken in durations(root / "lake"))
    print(f"| of which | {stages} | | | |", flush=True)
    memory(label, whole, 8)

    tenth = "--where", "user_id LIKE '%7'", "--as", "tenth"
    sliced = habitus("run", "--lake", root / "lake", *tenth)
    run_s = whole.seconds - ingest.seconds
    slower("a slice of a tenth of the users, against the run", sliced.seconds, run_s, 1 / 3)

    write_next_day(root / "day", root / "next.parquet")
    added = habitus("ingest", "visits", root / "next.parquet", "--lake", root / "lake")
    slower("adding a day, against the full ingest", added.seconds, ingest.seconds, 0.2)
    one_day = floor("parquet", root / "next.parquet", root / "day-floor", "card_id")
    slower("the floor of that day, against the full ingest", one_day.seconds, ingest.seconds, None)
    first, *_, last = durations(root / "lake")
    slower("adding a day once the engine runs and the lake is open", last[1], first[1], None)

    _, tenth = through(root / "tenth-lake", root / "tenth")
    slower("against a tenth of the taps", whole.seconds, tenth.seconds, 11)
    slower("the same, peak memory", whole.peak_gb, tenth.peak_gb, None, "GB")

    write_one_heavy_card(root / "taps", root / "heavy.parquet")
    _, skewed = through(root / "skewed-lake", root / "taps", root / "heavy.parquet")
    slower("with one more card of 1M taps, against without", skewed.seconds, whole.seconds, 1.2)
