"""A user's table of visits as trajectories, with only the columns that a measure needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.api import memory
from habitus.api.kinds import kind_of
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.inputs import DIRECTION_NUMBERS
from habitus.model.row_kinds import TRACK_ROWS_AN_HOUR, refuse_a_track
from habitus.model.settings import Settings
from habitus.model.units import HOUR_US
from habitus.udfs.shared.arrow import encode, numbers
from habitus.udfs.trajectories.ordering import Visits, ordered
from habitus.udfs.trajectories.stays import as_visits

_ABSENT = {
    "location_id": pa.string(),
    "lat": pa.float64(),
    "lon": pa.float64(),
    "end_us": pa.int64(),
}


@dataclass(frozen=True)
class Given:
    """A user's table, its name for each of the columns of `visits`, and the kind of its rows."""

    table: Any
    names: Mapping[str, str]
    row_kind: str | None

    @property
    def is_spark(self) -> bool:
        return memory.library_of(self.table) == "pyspark"

    @property
    def is_timed(self) -> bool:
        """Whether durations matter, and not only the order of the rows."""
        return self.row_kind in ("scans", "fixes")


def given_as(table: Any, names: Mapping[str, str], rows: str | None, *wanted: str) -> Given:
    """`names` are the caller's. `wanted` and what makes visits of rows are used where present.

    A place or a coordinate under its usual name may be absent, if the other is there.
    """
    present, row_kind = set(memory.column_names(table)), kind_of(table, rows)
    names = {"lat": "lat", "lon": "lon"} | dict(names)
    has_position = (names["lat"], names["lon"]) != ("lat", "lon") or {"lat", "lon"} <= present
    lacks_place = names["location_id"] == "location_id" and "location_id" not in present
    if has_position and lacks_place:
        del names["location_id"]
    needs_position = "lat" in wanted or lacks_place or row_kind == "fixes"
    if not (has_position and (needs_position or has_gaps(table, names["location_id"]))):
        del names["lat"], names["lon"]
    optional = {*wanted, "direction", *["end_time"] * (row_kind == "scans" or "lat" in names)}
    return Given(table, names | {name: name for name in optional & present - {"lat"}}, row_kind)


def has_gaps(table: Any, name: str) -> bool:
    """Whether a column may lack a value."""
    library = memory.library_of(table)
    if library == "pyspark" or name not in memory.column_names(table):
        return True
    column = table[name]
    if library == "pandas":
        return bool(column.hasnans)
    return bool(column.null_count() if library == "polars" else column.null_count)


def visits_of(
    given: Given, settings: Settings, *, on_clock: bool = False, timezone: str | None = None
) -> Visits:
    """Unless they are needed `on_clock`, visits have no offsets, and times may be any numbers."""
    rows = memory.to_arrow(given.table, given.names)
    has_instants = pa.types.is_temporal(rows["time"].type)
    if on_clock:
        rows = memory.with_local_clock(rows, timezone)
    elif given.is_timed or (has_instants and "lat" in given.names):
        rows = memory.with_local_clock(rows, "UTC")
    else:
        rows = memory.in_order_only(rows)
    if "direction" in rows.column_names:
        words = rows["direction"].cast(pa.string())
        known = pc.index_in(words, pa.array(list(DIRECTION_NUMBERS))).fill_null(-1)
        direction = np.array([*DIRECTION_NUMBERS.values(), 0], np.int8)[numbers(known)]
        rows = rows.drop_columns("direction").append_column("direction", pa.array(direction))
    if "lat" in rows.column_names or given.is_timed:
        for name in _ABSENT.keys() - set(rows.column_names):
            rows = rows.append_column(name, pa.nulls(len(rows), _ABSENT[name]))
    visits = ordered(rows)
    if not given.row_kind and rows["location_id"].null_count and has_instants:
        _require_no_track(rows)
    return as_visits(visits, given.row_kind or "visits", settings[TrajectorySettings])[0]


def _require_no_track(rows: pa.Table) -> None:
    bare = numbers(pc.and_(rows["location_id"].is_null(), rows["end_us"].is_null()))
    if "direction" in rows.column_names:
        bare = bare & (numbers(rows["direction"]) == 0)
    hours = pa.table(
        {"user": encode(rows["user_id"])[0], "hour": numbers(rows["time_us"]) // HOUR_US}
    )
    counts = numbers(
        hours.filter(bare).group_by(["user", "hour"]).aggregate([([], "count_all")])["count_all"]
    )
    refuse_a_track(counts.sum(), counts[counts >= TRACK_ROWS_AN_HOUR].sum(), len(rows), 'rows="{}"')
