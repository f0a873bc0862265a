"""Fits a user's Spark DataFrame to the columns of an input table."""

from collections.abc import Mapping
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.api.columns import NEEDS_ZONE, require_columns
from habitus.engine.columns import on_the_globe, quoted, settled, wall_clock_us
from habitus.engine.frames import conform, with_columns, with_nulls
from habitus.model.errors import HabitusError
from habitus.model.schema import Table
from habitus.model.wording import counted
from habitus.model.zones import require_zone

_REQUIRED = ("user_id", "user_a", "user_b", "time")


class Checked(NamedTuple):
    """Rows that are fit for an input table, how many there are, and whether any lacks a place."""

    rows: DataFrame
    size: int
    has_unplaced: bool


def renamed(frame: DataFrame, names: Mapping[str, str]) -> DataFrame:
    """Select and rename columns. `names` maps each habitus name to the caller's column."""
    require_columns(names.values(), frame.columns)
    return frame.select([quoted(theirs).alias(ours) for ours, theirs in names.items()])


def as_input(frame: DataFrame, table: Table, timezone: str | None) -> Checked:
    """Check `frame` and give it the columns of `table`, with nulls for absent optional ones."""
    require_columns((name for name in _REQUIRED if name in table.names), frame.columns)
    kinds = dict(frame.dtypes)
    times = [name for name in ("time", "end_time") if kinds.get(name, "void") != "void"]
    if odd := [name for name in times if not kinds[name].startswith("timestamp")]:
        raise HabitusError(
            f"The column {odd[0]} is {kinds[odd[0]]}; cast it to a timestamp, or ingest the rows."
        )
    require_zone(timezone)
    if "utc_offset_s" not in kinds and kinds["time"] == "timestamp" and timezone is None:
        raise HabitusError(NEEDS_ZONE)
    frame = _with_instants(frame, {name: kinds[name] for name in times}, timezone)
    ids = {
        name: F.when(~F.isnan(name), F.col(name))
        for name in ("user_id", "location_id")
        if kinds.get(name) in ("float", "double")
    }
    absent = set(table.names) - set(frame.columns)
    return _checked(conform(with_nulls(with_columns(frame, ids), table, absent), table))


def _with_instants(frame: DataFrame, times: Mapping[str, str], timezone: str | None) -> DataFrame:
    """Turn the time columns into instants, and add `utc_offset_s` if it is absent.

    `times` maps each time column to its Spark type. A time with no zone is read as local.
    """
    has_offset = "utc_offset_s" in frame.columns
    if has_offset and set(times.values()) == {"timestamp"}:
        return frame
    stated_s, not_before_us = F.col("utc_offset_s") if has_offset else F.lit(None), None
    for name, kind in times.items():
        if kind == "timestamp":
            clock_us, written_s = F.unix_micros(name), F.lit(0)
        else:
            clock_us, written_s = wall_clock_us(F.col(name)), F.lit(None)
        found = settled(clock_us, written_s, stated_s, F.lit(timezone), not_before_us)
        instant_us = F.col(f"{name}_settled.instant_us").cast("bigint")
        frame = frame.withColumn(f"{name}_settled", found)
        frame, not_before_us = frame.withColumn(name, F.timestamp_micros(instant_us)), instant_us
    offset_s = F.col("time_settled.offset_s") if "time" in times else F.lit(None)
    return frame if has_offset else frame.withColumn("utc_offset_s", offset_s)


def _checked(rows: DataFrame) -> Checked:
    """Apply ingest's guarantees: refuse rows with no user or time; null impossible coordinates."""
    required = [name for name in (*_REQUIRED, "utc_offset_s") if name in rows.columns]
    placed = F.count("location_id" if "location_id" in rows.columns else "*")
    [(size, with_place, *present)] = rows.agg(
        F.count("*"), placed, *map(F.count, required)
    ).collect()
    for name, count in zip(required, present, strict=True):
        if count < size:
            raise HabitusError(
                f"{counted(size - count, 'row has', 'rows have')} no {name}; drop or fill those "
                "rows first."
            )
    if "lat" in rows.columns:
        possible = on_the_globe(F.col("lat"), F.col("lon"))
        rows = rows.withColumns({axis: F.when(possible, F.col(axis)) for axis in ("lat", "lon")})
    return Checked(rows, size, with_place < size)
