"""Measures of movement from a table of visits. A table in memory needs no engine.

Each takes a pandas, polars, Arrow or Spark table of visits in any order, and returns the same kind.
`rows` is "scans" or "fixes" for a table that holds those and does not say so. The local clock comes
from a column `utc_offset_s`, from `timezone`, or from the times' own zone; times with no zone are
local already. Columns `end_time`, `direction` and `activity` are used where they are present.
Further keywords are settings of `movement`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from habitus.api import memory
from habitus.api.kinds import kind_of
from habitus.api.options import settings_for
from habitus.api.packing import Given, each_visits, given_as, joined, with_positions
from habitus.jobs.motifs.spec import MotifSettings
from habitus.jobs.movement import tables
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.movement.zones import area_rule
from habitus.jobs.trajectories.tables import RADIUS, TRAJECTORIES
from habitus.model.schema import Table
from habitus.udfs.movement import anchors, shapes
from habitus.udfs.movement import rows as row_tables
from habitus.udfs.movement.mobility import jumps, jumps_of_trajectories
from habitus.udfs.movement.mobility import mobility as mobility_of
from habitus.udfs.movement.tallies import flows as flows_of
from habitus.udfs.shared.arrow import whole
from habitus.udfs.trajectories.ordering import Visits
from habitus.udfs.trajectories.packing import radii, sequences

_CLOCK = ("utc_offset_s", "end_time")
_ALL = ("lat", "activity", *_CLOCK)
_HOME_COLUMNS = ["user_id", "home", "home_days", "home_lat", "home_lon"]
_FLOW_COLUMNS = ["origin", "destination", "trips", "users"]


def _names(user: str, time: str, lat: str, lon: str, location: str | None = None) -> dict[str, str]:
    names = {"user_id": user, "time": time, "lat": lat, "lon": lon}
    return names if location is None else names | {"location_id": location}


def _measured(
    given: Given,
    timezone: str | None,
    keywords: dict[str, Any],
    result: Table,
    body: Callable[[pa.RecordBatch, MovementSettings], pa.RecordBatch],
    columns: list[str] | None = None,
) -> Any:
    """Compute `result`, a table whose rows each belong to one user: these `columns`, or all.

    On Spark the job computes it. In memory, `body` is called on batches of trajectories.
    """
    columns, settings = columns or result.names, settings_for("movement", keywords)
    if given.is_spark:
        return given.on_spark(timezone, settings, result, columns)
    own = settings[MovementSettings]

    def measure(visits: Visits) -> pa.RecordBatch:
        return body(with_positions(visits), own).select(columns)

    return given.like(each_visits(given, settings, measure, on_clock=True, timezone=timezone))


def _added_up(rows: pa.Table, keys: list[str]) -> pa.Table:
    """Group by `keys` and sum the other columns. Rows are sorted by the first sum, descending."""
    amounts = [name for name in rows.column_names if name not in keys]
    sums = rows.group_by(keys, use_threads=False).aggregate([(name, "sum") for name in amounts])
    sums = sums.rename_columns({f"{name}_sum": name for name in amounts})
    return sums.sort_by([(amounts[0], "descending")])


def stays(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """One row for each stay. Rows with only coordinates are read as GPS fixes by default."""
    is_bare = not {location, "end_time", "direction"} & set(memory.column_names(table))
    rows = kind_of(table, rows) or ("fixes" if is_bare else None)
    given = given_as(table, _names(user, time, lat, lon, location), rows, *_ALL)
    return _measured(given, timezone, settings, tables.STAYS, row_tables.stays)


def trips(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """One row for each trip."""
    given = given_as(table, _names(user, time, lat, lon, location), rows, "lat", *_CLOCK)
    return _measured(given, timezone, settings, tables.TRIPS, row_tables.trips)


def homes(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's home, its coordinates, and the number of nights or days that mark it as home."""
    given = given_as(table, _names(user, time, lat, lon, location), rows, *_ALL)
    return _measured(given, timezone, settings, tables.MOBILITY, anchors.homes, _HOME_COLUMNS)


def mobility(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's home, workplace, radii of gyration and distances."""
    given = given_as(table, _names(user, time, lat, lon, location), rows, *_ALL)
    return _measured(given, timezone, settings, tables.MOBILITY, mobility_of)


def flows(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """The trips and the users between each two places, cells or zones, busiest first."""
    given = given_as(table, _names(user, time, lat, lon, location), rows, "lat", *_CLOCK)
    chosen = settings_for("movement", settings)
    if given.is_spark:
        return given.on_spark(timezone, chosen, tables.FLOWS, _FLOW_COLUMNS)
    own = chosen[MovementSettings]
    count = partial(flows_of, settings=own, rule=area_rule(own))
    pieces = each_visits(
        given,
        chosen,
        lambda visits: count(with_positions(visits)),
        on_clock=True,
        timezone=timezone,
    )
    return memory.like(_added_up(joined(pieces), _FLOW_COLUMNS[:2]), table)


def day_shapes(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """The number of person-days of each shape, commonest first.

    A shape is the graph of one day's moves between places, such as `AB,BA` for there and back.
    """
    given = given_as(table, _names(user, time, lat, lon, location), rows, *_CLOCK)
    chosen = settings_for("movement", settings)
    if given.is_spark:
        return given.on_spark(timezone, chosen, tables.DAY_SHAPES, tables.DAY_SHAPES.names)
    rules = chosen[MovementSettings], chosen[MotifSettings].day_start_hour

    def count(visits: Visits) -> pa.RecordBatch:
        return shapes.shape_counts(pa.record_batch(sequences(visits)), *rules)

    pieces = each_visits(given, chosen, count, on_clock=True, timezone=timezone)
    totals = _added_up(joined(pieces), ["graph"])
    whole_totals = pa.record_batch([whole(column) for column in totals], totals.column_names)
    return given.like([shapes.describe_shapes(whole_totals)])


def radius_of_gyration(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    lat: str = "lat",
    lon: str = "lon",
    *,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's radius of gyration in metres. It needs no places and no local clock."""
    given = given_as(table, _names(user, time, lat, lon), kind_of(table, rows) or "visits")
    chosen, columns = settings_for("trajectories", settings), ["user_id", RADIUS.name]
    if given.is_spark:
        return given.on_spark(None, chosen, TRAJECTORIES, columns, order_only=True)

    def measure(visits: Visits) -> pa.RecordBatch:
        return pa.record_batch([visits.user_ids, radii(visits)], columns)

    return given.like(each_visits(given, chosen, measure))


def jump_lengths(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    lat: str = "lat",
    lon: str = "lon",
    *,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's list `jumps_m` of the distances in metres between their successive visits."""
    given = given_as(table, _names(user, time, lat, lon), kind_of(table, rows) or "visits")
    chosen = settings_for("trajectories", settings)
    if given.is_spark:
        from habitus.engine.frames import each_batch

        users = given.on_spark(None, chosen, TRAJECTORIES, TRAJECTORIES.names, order_only=True)
        schema = f"user_id {dict(users.dtypes)['user_id']}, jumps_m array<double>"
        return each_batch(users, jumps_of_trajectories, schema)

    def measure(visits: Visits) -> pa.RecordBatch:
        return jumps(visits.user_ids, visits["lat"], visits["lon"], visits.bounds)

    return given.like(each_visits(given, chosen, measure))
