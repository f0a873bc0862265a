"""pandas, polars and Arrow tables, to the rows that the UDF bodies take and back."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.api.columns import NEEDS_ZONE, require_columns
from habitus.model.errors import HabitusError
from habitus.model.zones import require_zone
from habitus.udfs.shared.arrow import bounds_of, nullable, numbers
from habitus.udfs.shared.clock import Floats, settle
from habitus.udfs.shared.coordinates import are_possible

_VISITS_PER_THREAD = 100_000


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
    """The table itself, unless it is a lazy one of polars."""
    return table.collect() if type(table).__name__ == "LazyFrame" else table


def column_names(table: Any) -> list[str]:
    library = library_of(table)
    if library == "polars":
        return list(table.collect_schema())
    return list(table.schema.names if library == "pyarrow" else table.columns)


def to_arrow(table: Any, names: Mapping[str, str]) -> pa.Table:
    """Only the columns that `names` gives for each of ours."""
    require_columns(names.values(), column_names(table))
    columns = {}
    for ours, theirs in names.items():
        column = table[theirs]
        try:
            if library_of(table) == "pandas":
                column = pa.array(column)
            elif library_of(table) == "polars":
                column = column.to_arrow()
        except pa.ArrowException:
            raise HabitusError(
                f"The column {theirs} mixes types; convert it to text first."
            ) from None
        columns[ours] = (
            pc.if_else(pc.is_nan(column), None, column)
            if pa.types.is_floating(column.type)
            else column
        )
    if "lat" in columns:
        lat, lon = (numbers(columns[axis].cast(pa.float64())) for axis in ("lat", "lon"))
        possible = are_possible(lat, lon)
        columns |= {"lat": np.where(possible, lat, np.nan), "lon": np.where(possible, lon, np.nan)}
    return pa.table(columns)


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
    """Add `time_us` for a measure that needs only the order, which any number or time gives."""
    time = rows["time"]
    if pa.types.is_floating(time.type):
        time = pc.if_else(time.is_null(), None, pc.rank(time, tiebreaker="dense"))
    elif not pa.types.is_integer(time.type):
        time = _as_timestamps(time)
    others = [name for name in rows.column_names if name not in ("time", "end_time")]
    return rows.select(others).append_column("time_us", time.cast(pa.int64()))


def with_local_clock(rows: pa.Table, timezone: str | None) -> pa.Table:
    """Add `time_us`, `utc_offset_s` and perhaps `end_us`. A time with no zone is local."""
    require_zone(timezone)
    has_offset, own_zone = "utc_offset_s" in rows.column_names, _as_timestamps(rows["time"]).type.tz
    is_utc = str(own_zone).removeprefix("Etc/") in ("UTC", "+00:00", "Z")
    if is_utc and not (has_offset or timezone):
        raise HabitusError(NEEDS_ZONE)

    def floats(column: pa.ChunkedArray) -> Floats:
        return numbers(column.cast(pa.int64()).cast(pa.float64(), safe=False))

    def settled(name: str, not_before_us: Floats | None = None) -> tuple[Floats, Floats]:
        time, nothing = _as_timestamps(rows[name]), np.full(len(rows), np.nan)
        return settle(
            floats(time.cast(pa.timestamp("us", time.type.tz), safe=False)),
            np.zeros(len(rows)) if time.type.tz else nothing,
            floats(rows["utc_offset_s"]) if has_offset else nothing,
            None if has_offset else timezone or own_zone,
            not_before_us,
        )

    instant_us, local_s = settled("time")
    offset_s = rows["utc_offset_s"] if has_offset else nullable(local_s)
    columns = {name: rows[name] for name in rows.column_names if name not in ("time", "end_time")}
    columns["time_us"] = nullable(instant_us).cast(pa.int64(), safe=False)
    if "end_time" in rows.column_names and rows["end_time"].null_count < len(rows):
        columns["end_us"] = nullable(settled("end_time", instant_us)[0]).cast(
            pa.int64(), safe=False
        )
    return pa.table(columns | {"utc_offset_s": offset_s.cast(pa.int32())})


def on_all_cores(
    body: Callable[..., pa.RecordBatch], users: pa.RecordBatch, *arguments: Any
) -> pa.Table:
    """Call a UDF body on slices of the users with equal visits, a thread each."""
    bounds = bounds_of(users["place"])
    threads = min(os.cpu_count() or 1, int(bounds[-1]) // _VISITS_PER_THREAD)
    if threads < 2:
        return pa.Table.from_batches([body(users, *arguments)])
    cuts = np.unique(np.searchsorted(bounds, np.linspace(0, bounds[-1], threads + 1)))
    with ThreadPoolExecutor(threads) as pool:
        return pa.Table.from_batches(
            pool.map(lambda a, b: body(users[a:b], *arguments), cuts, cuts[1:])
        )
