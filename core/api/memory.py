"""Converts pandas, polars and Arrow tables to the Arrow rows that UDF bodies take, and back."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.api.columns import NEEDS_ZONE, require_columns
from habitus.engine.delta.types import without_views
from habitus.model.errors import HabitusError
from habitus.model.zones import require_zone
from habitus.native.shared.sphere import are_all_possible
from habitus.udfs.shared.arrow import nullable, numbers
from habitus.udfs.shared.clock import Floats, settle
from habitus.udfs.shared.coordinates import are_possible

_TIMES = {"time": "time_us", "end_time": "end_us"}


def library_of(table: Any) -> str:
    """The package that a table's type comes from, found without importing any."""
    packages = (kind.__module__.partition(".")[0] for kind in type(table).__mro__)
    for package in packages:
        if package in ("pandas", "polars", "pyarrow", "pyspark"):
            return package
    raise HabitusError(
        f"habitus cannot read a {type(table).__name__}; pass a pandas, polars, Arrow or Spark "
        "table."
    )


def collected(table: Any) -> Any:
    """Collect a polars LazyFrame. Any other table is returned unchanged."""
    return table.collect() if type(table).__name__ == "LazyFrame" else table


def column_names(table: Any) -> list[str]:
    library = library_of(table)
    if library == "polars":
        return list(table.collect_schema())
    return list(table.schema.names if library == "pyarrow" else table.columns)


def _as_arrow(table: Any, name: str) -> pa.Array | pa.ChunkedArray:
    column, library = table[name], library_of(table)
    if library == "polars":
        import polars

        return column.to_arrow(compat_level=polars.CompatLevel.newest())
    if library != "pandas":
        return column
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f":
        return pa.array(column.to_numpy())
    try:
        return pa.array(column)
    except pa.ArrowException:
        raise HabitusError(f"The column {name} mixes types; convert it to text first.") from None


def columns_of(table: Any, names: Mapping[str, str]) -> pa.Table:
    """Select and rename columns as an Arrow table, copying as little as possible.

    `names` maps each habitus name to the caller's column. Dictionaries are decoded, and NaN becomes
    null except in coordinates.
    """
    require_columns(names.values(), column_names(table))
    columns = {ours: _as_arrow(table, theirs) for ours, theirs in names.items()}
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type):
            plain = without_views(column.type.value_type)
            columns[name] = column.cast(pa.dictionary(pa.int32(), plain)).cast(plain)
        elif pa.types.is_floating(column.type) and name not in ("lat", "lon"):
            columns[name] = pc.if_else(pc.is_nan(column), None, column)
    return pa.table(columns)


def with_possible_positions(rows: pa.Table) -> pa.Table:
    """Coordinates as doubles, which are NaN where they are missing or impossible."""
    if "lat" not in rows.column_names:
        return rows
    lat, lon = (numbers(rows[axis].cast(pa.float64())) for axis in ("lat", "lon"))
    if not are_all_possible(lat, lon):
        possible = are_possible(lat, lon)
        lat, lon = np.where(possible, lat, np.nan), np.where(possible, lon, np.nan)
    return rows.drop_columns(["lat", "lon"]).append_column("lat", [lat]).append_column("lon", [lon])


def to_arrow(table: Any, names: Mapping[str, str]) -> pa.Table:
    """Like `columns_of`, but with no Arrow view types, and NaN for impossible coordinates."""
    rows = with_possible_positions(columns_of(table, names))
    return rows.cast(pa.schema(field.with_type(without_views(field.type)) for field in rows.schema))


def like(result: pa.Table, table: Any) -> Any:
    """`result` as the same kind of table as `table`."""
    if library_of(table) == "pandas":
        return result.to_pandas()
    if library_of(table) == "polars":
        import polars

        return polars.from_arrow(result)
    return result


def _as_timestamps(time: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(time.type):
        return time
    if pa.types.is_date(time.type):
        return time.cast(pa.timestamp("us"))
    raise HabitusError(
        f"The times are {time.type}; convert them to timestamps first, as with pandas.to_datetime."
    )


def in_order_only(rows: pa.Table) -> pa.Table:
    """Replace the times by an integer `time_us` in the same order, not always in microseconds.

    This serves measures that need only the order of visits, so `time` may be any number or time.
    """
    time = rows["time"]
    if pa.types.is_floating(time.type):
        time = pc.if_else(time.is_null(), None, pc.rank(time, tiebreaker="dense"))
    elif not pa.types.is_integer(time.type):
        time = _as_timestamps(time)
    others = [name for name in rows.column_names if name not in ("time", "end_time")]
    return rows.select(others).append_column("time_us", time.cast(pa.int64()))


def with_local_clock(rows: pa.Table, timezone: str | None) -> pa.Table:
    """Replace the times by the instants `time_us` and perhaps `end_us`, with `utc_offset_s`.

    A time with no zone is read as local.
    """
    require_zone(timezone)
    has_offset, own_zone = "utc_offset_s" in rows.column_names, _as_timestamps(rows["time"]).type.tz
    is_utc = str(own_zone).removeprefix("Etc/") in ("UTC", "+00:00", "Z")
    if is_utc and not (has_offset or timezone):
        raise HabitusError(NEEDS_ZONE)

    times = {
        ours: _microseconds(rows[name]) for name, ours in _TIMES.items() if _has_values(rows, name)
    }
    others = {name: rows[name] for name in rows.column_names if name not in _TIMES}
    kinds = {bool(_as_timestamps(rows[name]).type.tz) for name in _TIMES if _TIMES[name] in times}
    if kinds == {False} and not (has_offset or timezone):
        return pa.table(others | times | {"utc_offset_s": np.zeros(len(rows), np.int32)})
    if kinds == {True} and has_offset:
        return pa.table(others | times | {"utc_offset_s": rows["utc_offset_s"].cast(pa.int32())})

    def floats(column: pa.ChunkedArray) -> Floats:
        return numbers(column.cast(pa.int64()).cast(pa.float64(), safe=False))

    def settled(name: str, not_before_us: Floats | None = None) -> tuple[Floats, Floats]:
        nothing = np.full(len(rows), np.nan)
        return settle(
            floats(times[_TIMES[name]]),
            np.zeros(len(rows)) if _as_timestamps(rows[name]).type.tz else nothing,
            floats(rows["utc_offset_s"]) if has_offset else nothing,
            None if has_offset else timezone or own_zone,
            not_before_us,
        )

    instant_us, local_s = settled("time")
    instants = {"time_us": instant_us}
    if "end_us" in times:
        instants["end_us"] = settled("end_time", instant_us)[0]
    offset_s = rows["utc_offset_s"] if has_offset else nullable(local_s)
    columns = {name: nullable(each).cast(pa.int64(), safe=False) for name, each in instants.items()}
    return pa.table(others | columns | {"utc_offset_s": offset_s.cast(pa.int32())})


def _has_values(rows: pa.Table, name: str) -> bool:
    return name == "time" or (name in rows.column_names and rows[name].null_count < len(rows))


def _microseconds(time: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    time = _as_timestamps(time)
    if time.type.unit == "ns" and not time.null_count:  # numpy divides far faster.
        return pa.array(numbers(time.cast(pa.int64())) // 1000)
    return time.cast(pa.timestamp("us", time.type.tz), safe=False).cast(pa.int64())
