"""The encounters job on a small dense network and on a large sparse one."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import SCALE, floor, habitus, heading, memory, scratch, slower
from habitus.udfs.synth.visits import numbered, when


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


heading("`habitus encounters` as a whole process. Other: the floor, repartitioning by pair.")
with scratch() as folder:
    root = Path(folder)
    write_bluetooth_study(root / "dense.parquet")
    habitus(
        "synth",
        "encounters",
        "--users",
        round(108_000 * SCALE),
        "--days",
        56,
        "--out",
        root / "sparse",
    )
    for name, label in (
        ("dense.parquet", "100 people, 9 months"),
        ("sparse", "108,000 people, 8 weeks"),
    ):
        label += f", {pq.ParquetDataset(root / name).read(['offset']).num_rows:,} rows"
        least = floor("parquet", root / name, root / f"{name}-floor", "user_a", "user_b")
        habitus("ingest", "encounters", root / name, "--lake", root / f"{name}-lake")
        ours = habitus("encounters", "--lake", root / f"{name}-lake")
        slower(label, ours.seconds, least.seconds, 3)
        memory(label, ours, 8)
