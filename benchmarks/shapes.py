"""Every job, command and in-memory measure on inputs of awkward shapes, in one warm session."""

import uuid
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import habitus
from benchmarks.harness import SCALE, scratch, seconds

ROWS = round(2_000_000 * SCALE)
rng = np.random.default_rng(0)


def visits(users: int, places: int, activities: int, days: int, skew: float | None) -> pd.DataFrame:
    user = rng.integers(users, size=ROWS)
    place = (
        rng.integers(places, size=ROWS)
        if skew is None
        else (user * 7919 + rng.zipf(skew, ROWS)) % places
    )
    ids = np.array([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(users)], object)
    return pd.DataFrame(
        {
            "user_id": ids[user],
            "time": pd.to_datetime(
                rng.integers(days * 86_400, size=ROWS), unit="s", origin="2015-01-01"
            ),
            "location_id": place,
            "activity": place % activities,
            "lat": 48 + place % 1000 / 1e4,
            "lon": 11 + place // 1000 / 1e4,
        }
    )


SHAPES = {
    "200 users over 8 years, 400 activities": partial(visits, 200, 50_000, 400, 2920, 1.3),
    "200,000 users, a million places": partial(visits, 200_000, 1_000_000, 7, 28, None),
}
for label, make in SHAPES.items():
    print(f"\n{ROWS:,} shuffled rows with UUIDs, as gzipped CSV: {label}\n", flush=True)
    table = make()
    with scratch() as folder:
        source, lake = Path(folder) / "rows.csv.gz", habitus.open_lake(Path(folder) / "lake")
        table.to_csv(source, index=False, compression={"method": "gzip", "compresslevel": 1})
        steps = {
            name: partial(getattr(habitus, name), table)
            for name in ("entropy", "irregularity", "graph_features")
        }
        steps["ingest"] = partial(lake.ingest, "visits", source)
        steps |= {
            job: partial(lake.run, job)
            for job in ("trajectories", "motifs", "predictability", "regularity", "profiles")
        }
        steps["report"] = partial(lake.report, Path(folder) / "report.html")
        for name, step in steps.items():
            print(f"- {name}: {seconds(step):.1f} s", flush=True)
