"""Ingest of a 10M-row CSV, against plain Spark reading, repartitioning and writing it."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import SCALE, floor, habitus, heading, scratch, slower
from habitus.udfs.synth import visits as city


def write_taps(path: Path, users: int, quoting: str) -> int:
    population = city.Population(users, 28, 0)
    people = pa.table({"id": range(users)}).to_batches(5000)
    taps = pa.Table.from_batches(city.taps(batch, population) for batch in people)
    taps = taps.set_column(1, "tap_time", taps["tap_time"].cast(pa.timestamp("s", "UTC")))
    pyarrow.csv.write_csv(taps, path, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return len(taps)


heading("Ingest of one CSV file, as whole processes. Other: the floor.")
for quoting, label in ("none", "no quotes"), ("needed", "text in quotes"):
    with scratch() as folder:
        root = Path(folder)
        count = write_taps(root / "taps.csv", round(200_000 * SCALE), quoting)
        least = floor("csv", root / "taps.csv", root / "floor", "card_id")
        ours = habitus("ingest", "visits", root / "taps.csv", "--lake", root / "lake")
        slower(f"{count:,} rows, {label}", ours.seconds, least.seconds, 3)
