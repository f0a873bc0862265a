"""Turns the caller's table of visits into trajectories, with only the columns a measure needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.api import memory
from habitus.api.kinds import kind_of
from habitus.api.pieces import each_piece
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.inputs import DIRECTION_NUMBERS
from habitus.model.row_kinds import TRACK_ROWS_AN_HOUR, refuse_a_track
from habitus.model.settings import Settings
from habitus.model.units import HOUR_US
from habitus.udfs.shared.arrow import encode, numbers
from habitus.udfs.trajectories.ordering import Visits, ordered
from habitus.udfs.trajectories.packing import batch_places, positions, sequences
from habitus.udfs.trajectories.stays import as_visits

# In `Given.names`, marks a column that the caller's table lacks.
_NO_COLUMN = ""


@dataclass(frozen=True)
class Given:
    """The caller's table, its name for each column of `visits`, and the kind of its rows."""

    table: Any
    names: Mapping[str, str]
    row_kind: str | None
    # Whether the measure needs coordinates, and not only for the rows that lack a place.
    wants_position: bool

    @property
    def is_spark(self) -> bool:
        return memory.library_of(self.table) == "pyspark"

    @property
    def is_timed(self) -> bool:
        """Whether durations matter, and not only the order of the rows."""
        return self.row_kind in ("scans", "fixes")

    def like(self, pieces: list[pa.RecordBatch]) -> Any:
        """Join the pieces' results into one table of the caller's library, such as pandas."""
        return memory.like(joined(pieces), self.table)

    def on_spark(self, *arguments: Any, **options: Any) -> Any:
        """`on_spark.on_spark`, which is imported late because it loads pyspark."""
        from habitus.api.on_spark import on_spark

        return on_spark(self, *arguments, **options)


def joined(pieces: list[pa.RecordBatch]) -> pa.Table:
    """Concatenate the pieces' results. A column that is text in any piece becomes text in all.

    That happens to place ids where only some pieces have places that were made from coordinates.
    """
    texts = {f.name for piece in pieces for f in piece.schema if pa.types.is_string(f.type)}
    schema = pa.schema(f.with_type(pa.string()) if f.name in texts else f for f in pieces[0].schema)
    return pa.Table.from_batches([piece.cast(schema) for piece in pieces])


def given_as(table: Any, names: Mapping[str, str], rows: str | None, *wanted: str) -> Given:
    """Work out which columns of the caller's table a measure will read.

    `names` maps habitus's column names to the caller's, and `rows` is the kind of rows, if stated.
    `wanted` are optional columns, which are read if present, as are `direction` and, where it
    affects the visits, `end_time`. "lat" in `wanted` asks for coordinates even if every row has a
    place.

    The table may lack either `location_id` or the coordinates, unless the caller named other
    columns for them. If `names` has no place, one is read only to merge scans into visits.
    """
    present, row_kind = set(memory.column_names(table)), kind_of(table, rows)
    names = {"lat": "lat", "lon": "lon"} | dict(names)
    if row_kind == "scans":
        names.setdefault("location_id", "location_id")
    has_position = (names["lat"], names["lon"]) != ("lat", "lon") or {"lat", "lon"} <= present
    if "location_id" not in names:
        return Given(table, names, row_kind, wants_position=True)
    if not has_position:
        del names["lat"], names["lon"]
    elif names["location_id"] == "location_id" and "location_id" not in present:
        names["location_id"] = _NO_COLUMN
    optional = {*wanted, "direction", *["end_time"] * (row_kind == "scans" or "lat" in names)}
    names |= {name: name for name in optional & present - {"lat"}}
    return Given(table, names, row_kind, "lat" in wanted or row_kind == "fixes")


def _rows_of(given: Given) -> pa.Table:
    """The columns to read, as Arrow. Unwanted coordinates are dropped if every row has a place."""
    names = {ours: theirs for ours, theirs in given.names.items() if theirs != _NO_COLUMN}
    rows = memory.columns_of(given.table, names)
    if given.names.get("location_id") == _NO_COLUMN:
        return rows.append_column("location_id", pa.nulls(len(rows)))
    if given.wants_position or rows["location_id"].null_count:
        return rows
    return rows.drop_columns([axis for axis in ("lat", "lon") if axis in names])


class _Crowding(NamedTuple):
    """The counts by which `refuse_a_track` recognises GPS fixes.

    `unplaced` rows have only coordinates, and `crowded` of those fall in their user's busy hours.
    """

    unplaced: int = 0
    crowded: int = 0


def each_visits[Result](
    given: Given,
    settings: Settings,
    work: Callable[[Visits], Result],
    *,
    on_clock: bool = False,
    timezone: str | None = None,
) -> list[Result]:
    """Call `work` on the ordered visits of a group of users at a time, on all cores.

    Returns each group's result. `on_clock` says that `work` needs local time. Without it, the
    visits may have no UTC offsets, and their times may be any numbers in the right order.
    """
    rows = _rows_of(given)
    has_instants = pa.types.is_temporal(rows["time"].type)
    has_places = "location_id" in rows.column_names
    is_unplaced = has_places and rows["location_id"].null_count > 0
    may_be_track = is_unplaced and has_instants and not given.row_kind

    def of_piece(piece: pa.Table) -> tuple[Result, _Crowding]:
        if on_clock:
            piece = memory.with_local_clock(piece, timezone)
        elif given.is_timed or may_be_track:
            piece = memory.with_local_clock(piece, "UTC")
        else:
            piece = memory.in_order_only(piece)
        piece = _with_numbered_directions(memory.with_possible_positions(piece))
        kind, own = given.row_kind or "visits", settings[TrajectorySettings]
        visits, _ = as_visits(ordered(piece), kind, own)
        return work(visits), _crowding(piece) if may_be_track else _Crowding()

    results, crowding = zip(*each_piece(rows, of_piece), strict=True)
    unplaced, crowded = np.sum(crowding, axis=0)
    refuse_a_track(unplaced, crowded, len(rows), 'rows="{}"')
    return list(results)


def with_positions(visits: Visits) -> pa.RecordBatch:
    """Trajectories with coordinates, which are null if the visits have none."""
    if "lat" not in visits.columns:
        nowhere = np.full(visits.bounds[-1], np.nan)
        visits = visits.with_columns(lat=nowhere, lon=nowhere)
    columns = sequences(visits)
    return pa.record_batch(columns | positions(visits, *batch_places(visits, columns)))


def _with_numbered_directions(rows: pa.Table) -> pa.Table:
    """Replace the words in `direction` by their `DIRECTION_NUMBERS`, and any other value by 0."""
    if "direction" not in rows.column_names:
        return rows
    code, words = encode(rows["direction"])
    known = pc.index_in(words.cast(pa.string()), pa.array(list(DIRECTION_NUMBERS))).fill_null(-1)
    number = np.array([*DIRECTION_NUMBERS.values(), 0], np.int8)[np.append(numbers(known), -1)]
    return rows.drop_columns("direction").append_column("direction", [number[code]])


def _crowding(rows: pa.Table) -> _Crowding:
    bare = numbers(rows["location_id"].is_null())
    if "end_us" in rows.column_names:
        bare = bare & numbers(rows["end_us"].is_null())
    if "direction" in rows.column_names:
        bare = bare & (numbers(rows["direction"]) == 0)
    hours = pa.table(
        {"user": encode(rows["user_id"])[0], "hour": numbers(rows["time_us"]) // HOUR_US}
    )
    by_hour = hours.filter(bare).group_by(["user", "hour"], use_threads=False)
    counts = numbers(by_hour.aggregate([([], "count_all")])["count_all"])
    return _Crowding(counts.sum(), counts[counts >= TRACK_ROWS_AN_HOUR].sum())
