"""Unicity beside fastmob's nearest measure of risk, and what pseudonyms add to ingest."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from fastmob.privacy import location_time_risk

import habitus
from benchmarks import harness
from benchmarks.harness import SCALE, faster, heading, scratch, seconds, slower
from habitus.udfs.synth import visits as city

heading("Whole calls and whole processes.")
rows = city.visits(pa.record_batch({"id": np.arange(2000)}), city.Population(2000, 14, 0))
table = rows.to_pandas().assign(time=lambda rows: rows["time"].dt.tz_localize(None))
names = {"uid_col": "user_id", "datetime_col": "time", "lat_col": "lat", "lng_col": "lon"}
faster(
    "unicity of 2,000 users for 1 to 5 points, against location_time_risk for 2",
    seconds(partial(habitus.unicity, table), 3),
    seconds(partial(location_time_risk, table, 2, **names)),
    20,
)

os.environ["HABITUS_KEY"] = os.urandom(32).hex()
with scratch() as folder:
    root, cards = Path(folder), round(200_000 * SCALE)
    harness.habitus("synth", "taps", "--users", cards, "--days", 28, "--out", root / "by card")
    pq.write_table(pq.read_table(root / "by card").sort_by("tap_time"), root / "by time")
    for order in "by card", "by time":
        ingest = partial(harness.habitus, "ingest", "visits", root / order, "--lake")
        clear, hidden = (
            ingest(root / f"clear {order}"),
            ingest(root / f"hidden {order}", "--pseudonyms"),
        )
        slower(f"ingest with pseudonyms, taps {order}", hidden.seconds, clear.seconds, 1.25)
