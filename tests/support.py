"""Builds inputs for the tests."""

import os
from datetime import UTC, datetime

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from habitus.engine.delta.types import without_views
from twins.visits import Visit

ENGINE = os.environ.get("HABITUS_ENGINE", "embedded")
MONDAY = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())
HOUR, DAY, WEEK = 3600, 86_400, 604_800


def packed(sequences):
    """Sequences of any symbols as flat per-user codes and their bounds."""
    codes = []
    for sequence in sequences:
        seen = {}
        codes += [seen.setdefault(symbol, len(seen)) for symbol in sequence]
    return np.array(codes, np.int32), np.cumsum([0, *map(len, sequences)]).astype(np.int32)


def random_visits(seed, users=12, days=35, places=9, activities=4):
    """Visits with ties in time, rare places, missing activities and changing offsets."""
    rng = np.random.default_rng(seed)
    visits = {}
    for user in range(users):
        for _ in range(rng.choice([3, 25, 150, 400])):
            time = MONDAY + int(rng.integers(days * DAY // 300)) * 300
            place = (
                int(rng.zipf(1.4) + user) % places
                if rng.random() < 0.97
                else int(rng.integers(50, 80))
            )
            activity = f"act{place % activities}" if rng.random() < 0.95 else None
            offset = -18_000 if time < MONDAY + 16 * DAY else -14_400
            lat, lon = 40 + place / 100 + rng.random() / 1e4, -74 + place % 4 / 50
            visits[user, time, place] = Visit(
                f"u{user}", time, offset, str(place * 7), activity, lat, lon
            )
    return list(visits.values())


def as_table(visits):
    """Twin visits with the columns of the `visits` table."""
    instant = pa.timestamp("s", "UTC")
    columns = {
        "user_id": ("user", pa.string()),
        "time": ("time", instant),
        "end_time": ("end", instant),
        "utc_offset_s": ("offset", pa.int32()),
        "location_id": ("location", pa.string()),
        "activity": ("activity", pa.string()),
        "lat": ("lat", pa.float64()),
        "lon": ("lon", pa.float64()),
    }
    if any(visit.direction for visit in visits):
        columns["direction"] = ("direction", pa.string())
    return pa.table(
        {
            name: pa.array([getattr(v, field) for v in visits], kind)
            for name, (field, kind) in columns.items()
        }
    )


def rows(frame, *columns):
    """A DataFrame's rows as sorted tuples, with instants in UTC."""
    table = (frame.select(*columns) if columns else frame).toArrow()
    return sorted(zip(*(column.to_pylist() for column in table.columns), strict=True), key=repr)


def verdicts(results):
    return dict(rows(results["findings"], "finding", "verdict"))


def stored_tables(lake, with_runs=False):
    """The newest rows of each table that a run wrote, read by delta-rs and without habitus."""

    def read(name):
        return (
            deltalake.DeltaTable(f"{lake}/{name}").to_pyarrow_table(engine="datafusion").to_pylist()
        )

    runs = sorted(read("runs"), key=lambda run: run["finished"])
    # `ingested` depends on how the rows came, and not on what they are.
    names = {name for run in runs for name, _ in run["versions_written"]} - {"ingested"}
    tables = {name: sorted(read(name), key=repr) for name in names}
    return tables | ({"runs": runs} if with_runs else {})


def contents(root):
    """For each file below `root`: its name, its bytes and its decoded values, as bytes."""

    def content(path):
        decoded = pq.read_table(path).to_pydict() if path.suffix == ".parquet" else ""
        return f"{path.relative_to(root)}{decoded}".encode() + path.read_bytes()

    return {path: content(path) for path in root.rglob("*") if path.is_file()}


def files_that_hold(root, *texts):
    return [
        path
        for path, data in contents(root).items()
        if any(text.encode() in data for text in texts)
    ]


def in_one_order(table):
    """An Arrow table in an order that depends on its rows alone, whatever their types."""
    texts = pa.array(map(repr, table.to_pylist()), pa.string())
    plain = pa.schema((field.name, without_views(field.type)) for field in table.schema)
    return table.cast(plain).take(pc.sort_indices(texts))
