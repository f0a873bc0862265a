"""The large synthetic inputs that several benchmarks share."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import SCALE, habitus
from habitus.udfs.synth.visits import numbered, when

CARDS, DAYS = round(1_170_000 * SCALE), 28
# The jobs on visits that the released version has too.
FOUR_JOBS = "motifs", "predictability", "regularity", "profiles"


def synthetic(kind: str, users: int, days: int, out: Path) -> Path:
    habitus("synth", kind, "--users", users, "--days", days, "--out", out)
    return out


def row_count(source: Path) -> int:
    return sum(pq.read_metadata(path).num_rows for path in pq.ParquetDataset(source).files)


def write_bluetooth_study(path: Path, people: int = 100, days: int = 270) -> None:
    """Scans every five minutes. Most pairs rarely meet; a few share an office or a weekly class."""
    rng = np.random.default_rng(0)
    a, b = np.triu_indices(people, 1)
    weekday = np.arange(days) % 7
    chance = np.minimum(0.035 * rng.lognormal(0, 1.2, len(a)), 0.8)[:, None] * np.where(
        weekday < 5, 1, 0.2
    )
    chance[(a // 10 == b // 10)[:, None] & (weekday == (a // 10 % 5)[:, None])] = 0.85
    pair, day = np.nonzero(rng.random(chance.shape) < chance)
    scans = np.maximum(rng.poisson(7e6 * SCALE / len(pair), len(pair)), 1)
    start = day * 86_400 + rng.integers(8 * 3600, 13 * 3600, len(pair))
    second = np.repeat(start - 300 * (scans.cumsum() - scans), scans) + 300 * np.arange(scans.sum())
    ids = [numbered("u", end[np.repeat(pair, scans)], 3) for end in (a, b)]
    pq.write_table(
        pa.table([*ids, *when(second)], ["user_a", "user_b", "time", "offset"]),
        path,
        row_group_size=10**6,
    )


def contact_logs(folder: Path) -> dict[str, Path]:
    """A small dense network and a large sparse one, by their descriptions."""
    write_bluetooth_study(folder / "dense.parquet")
    people = round(108_000 * SCALE)
    logs = {
        "100 people, 9 months": folder / "dense.parquet",
        f"{people:,} people, 8 weeks": synthetic("encounters", people, 56, folder / "sparse"),
    }
    return {f"{label}, {row_count(log):,} rows": log for label, log in logs.items()}
