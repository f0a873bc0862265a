"""What makes a valid visit, encounter or usage record, and when two are the same one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import nearest_whole
from habitus.ingest.options import Options
from habitus.ingest.schemas import shows
from habitus.jobs.shared.labels import with_labels
from habitus.model.inputs import ENTRY, EXIT
from habitus.model.keywords import load_keywords
from habitus.model.reasons import NO_USER
from habitus.model.taxonomy import BUILT_IN, load_taxonomy
from habitus.model.units import latest_us, midnight_us
from habitus.pipeline.context import Context
from habitus.udfs.ingest.signs import Sign
from habitus.udfs.usage.demand import OTHER

_EARLIEST_US = midnight_us(date(1990, 1, 1))
_NO_TIME, _NO_DATE = "no time", "the time has no date; give --map date=COLUMN"
_NO_PLACE, _NO_FIX = "no place and no coordinates", "a GPS fix with no coordinates"
_TWO_READINGS = "a number such as 1,200 has two readings; save it with no mark between thousands"
_NO_USE, _NO_COUNT = "no service and no scene", "no count"

# Each reason to reject a record, with its condition. The first that holds is the one reported.
Checks = dict[str, Column]


@dataclass(frozen=True)
class Records:
    """Rows with their table's columns, the checks to apply, and the key that identifies a row."""

    rows: DataFrame
    checks: Checks
    key: list[Column]

    @property
    def lacks_a_need(self) -> Column:
        """Whether a field is missing without which the record is of no use."""
        lacks = (NO_USER, _NO_TIME, _NO_DATE, _NO_PLACE, _NO_FIX, _NO_USE, _NO_COUNT)
        return reduce(or_, (fits for reason, fits in self.checks.items() if reason in lacks))


def _time_checks() -> Checks:
    time_us = F.col("time_us")
    return {
        _NO_TIME: time_us.isNull() & F.col("time").isNull() & ~shows(Sign.CLOCK_ONLY),
        "the time is a small number; date it with --origin and --unit": shows(Sign.SMALL_NUMBER),
        _NO_DATE: shows(Sign.CLOCK_ONLY),
        "the time cannot be read; give --time-format": time_us.isNull(),
        "the time is before 1990": time_us < _EARLIEST_US,
        "the time is in the future": time_us > latest_us(),
        "the offset is missing or cannot be read": F.col("utc_offset_s").isNull(),
    }


def _ends(fields: Collection[str]) -> tuple[Column, Checks]:
    """Each record's end in microseconds, from `end` or else `duration`, and the checks on it."""
    end_us, checks = F.col("end_us"), {}
    if "end" in fields:
        checks["the end cannot be read"] = end_us.isNull() & F.col("end").isNotNull()
    if "duration" in fields:
        length_us = nearest_whole(F.col("duration_us"))
        length_us = F.when(F.abs(length_us) < 1e17, length_us.cast("bigint"))
        end_us = F.coalesce(end_us, F.col("time_us") + length_us)
        is_given = F.col("duration").isNotNull() | F.col("duration_us").isNotNull()
        checks[_TWO_READINGS] = end_us.isNull() & shows(Sign.TWO_READINGS)
        checks["the duration cannot be read"] = end_us.isNull() & is_given
    checks["the end is before the start"] = end_us < F.col("time_us")
    checks["the end is in the future"] = end_us > latest_us()
    return end_us, checks


def _direction_checks(options: Options) -> Checks:
    reason = (
        "the direction is neither an entry nor an exit; give --entry and --exit, or leave such "
        "rows out with --keep"
    )
    return {reason: ~F.col("direction").isin(ENTRY, EXIT)} if options.has_directions else {}


def _visits(
    rows: DataFrame, fields: Collection[str], options: Options, context: Context
) -> Records:
    if "category" in fields:
        taxonomy = load_taxonomy(options.taxonomy or BUILT_IN)
        rows = with_labels(
            rows.withColumnRenamed("activity", "given"),
            "category",
            taxonomy.activity,
            "activity",
            context,
        )
        typed = F.when(shows(Sign.UNTYPED), F.col("activity"))
        rows = rows.withColumn("activity", F.coalesce("given", typed))
    end_us, end_checks = _ends(fields)
    unplaced, unlocated = F.col("location_id").isNull(), F.col("north").isNull()
    checks = {
        NO_USER: F.col("user").isNull(),
        **_direction_checks(options),
        **_time_checks(),
        **end_checks,
    }
    checks["the exit is before the entry"] = F.col("time_us") < F.col("entry_us")
    is_lost = unlocated if options.rows == "fixes" else unplaced & unlocated
    checks["the latitude is impossible; lat and lon may be swapped"] = is_lost & shows(Sign.SWAPPED)
    checks[_NO_PLACE] = unplaced & unlocated
    checks[_NO_FIX] = is_lost
    columns = {
        "user_id": F.col("user"),
        "end_time": F.timestamp_micros(end_us),
        "location_id": F.col("location"),
    }
    key = [F.col("user_id"), F.col("time"), F.col("location_id")]
    key += [F.when(unplaced, F.col(axis)) for axis in ("lat", "lon")]
    return Records(rows.withColumns(columns), checks, key)


def _encounters(
    rows: DataFrame, fields: Collection[str], options: Options, context: Context
) -> Records:
    end_us, end_checks = _ends(fields)
    a, b = F.col("user_a"), F.col("user_b")
    complete = a.isNotNull() & b.isNotNull()
    columns = {
        "user_a": F.when(complete, F.least(a, b)),
        "user_b": F.greatest(a, b),
        "end_time": F.timestamp_micros(F.coalesce(end_us, F.col("time_us"))),
    }
    checks = {
        NO_USER: ~complete,
        "both users are the same": a == b,
        **_direction_checks(options),
        **_time_checks(),
        **end_checks,
    }
    if options.has_directions:
        checks["no direction"] = F.col("direction").isNull()
    return Records(rows.withColumns(columns), checks, [a, b, F.col("time"), F.col("end_time")])


def _by_keywords(
    rows: DataFrame, field: str, table: str, result: str, context: Context
) -> DataFrame:
    """Fill nulls in the column `result` by looking up `field` in the keyword table `table`.

    A value that no keyword matches gives `other`.
    """
    rows = rows.drop("given").withColumnRenamed(result, "given")
    rows = with_labels(rows, field, load_keywords(table), result, context)
    return rows.withColumn(
        result, F.coalesce("given", result, F.when(F.col(field).isNotNull(), OTHER))
    )


def _usage(rows: DataFrame, fields: Collection[str], options: Options, context: Context) -> Records:
    if "host" in fields:
        rows = _by_keywords(rows, "host", options.services or "services", "service", context)
    if "category" in fields:
        rows = _by_keywords(rows, "category", options.scenes or "scenes", "scene", context)
    checks = {NO_USER: F.col("user").isNull(), **_time_checks()}
    number = F.col("count_number")
    count = F.when(number.isNull() & F.col("count").isNull(), 1).when(
        (number % 1 == 0) & number.between(0, 1e12), number
    )
    checks[_NO_COUNT] = shows(Sign.STATED_MISSING_COUNT)
    checks[_TWO_READINGS] = shows(Sign.TWO_READINGS)
    checks["the count is not a whole number from 0 to a trillion"] = F.col("count").isNull()
    checks[_NO_USE] = F.col("service").isNull() & F.col("scene").isNull()
    columns = {
        "user_id": F.col("user"),
        "count": count.cast("bigint"),
        "parts": F.lit(None).cast("array<bigint>"),
    }
    key = [F.col(name) for name in ("user_id", "time", "service", "scene")]
    return Records(rows.withColumns(columns), checks, key)


# For each kind of input, the function that turns rows of `schemas.TIMED` into its `Records`.
KINDS: dict[str, Callable[[DataFrame, Collection[str], Options, Context], Records]] = {
    "visits": _visits,
    "encounters": _encounters,
    "usage": _usage,
}
