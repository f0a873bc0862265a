"""What makes a valid visit, encounter or usage record, and when two are the same one."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import nearest_whole
from habitus.ingest.options import Options
from habitus.ingest.time.written import RELATIVE
from habitus.jobs.shared.labels import with_labels
from habitus.model.keywords import load_keywords
from habitus.model.taxonomy import BUILT_IN, load_taxonomy
from habitus.model.units import DAY_US, SECOND_US, midnight_us
from habitus.native.ingest import CLOCK_ONLY
from habitus.pipeline.context import Context
from habitus.udfs.ingest.timestamps import PARTS
from habitus.udfs.usage.demand import OTHER

# The ways to write that an optional time or number is not known.
_UNKNOWN = ("na", "n/a", "nan", "nat", "null", "none", "-")
_EARLIEST_US = midnight_us(date(1990, 1, 1))

Checks = dict[str, Column]


@dataclass(frozen=True)
class Records:
    """Rows with the columns of their table; for each reason to reject, the rows that it fits."""

    rows: DataFrame
    checks: Checks
    key: list[Column]


def _text(rows: DataFrame, field: str) -> Column:
    return F.col(field) if field in rows.columns else F.lit(None).cast("string")


def _given(field: str) -> Column:
    return F.col(field).isNotNull() & ~F.lower(field).isin(*_UNKNOWN)


def with_exits(rows: DataFrame) -> DataFrame:
    """A second record for each journey's exit, which knows its entry's time as `entry`."""
    shared = [
        "source",
        "fault",
        "line",
        "raw",
        "position",
        "user",
        "date",
        "offset",
        "offset_number",
        "offset_clock_s",
    ]
    exits = rows.where(
        F.col("fault").isNull() & (_given("exit_time") | F.col("exit_location").isNotNull())
    ).select(
        *(name for name in shared if name in rows.columns),
        F.col("exit_location").alias("location"),
        F.col("exit_time").alias("time"),
        *(F.col(f"exit_time_{part}").alias(f"time_{part}") for part in PARTS),
        *(F.col(f"time_{part}").alias(f"entry_{part}") for part in PARTS),
        F.lit(True).alias("is_exit"),
    )
    entries = rows.drop(*(name for name in rows.columns if name.startswith("exit_")))
    return entries.unionByName(exits, allowMissingColumns=True)


def _latest_us() -> int:
    """A day's grace covers a local clock that is ahead of UTC."""
    return int(time.time()) * SECOND_US + DAY_US


def _time_checks() -> Checks:
    time_us, form = F.col("time_us"), F.col("time_form")
    return {
        "no time": time_us.isNull() & F.col("time").isNull(),
        "the time is a small number; date it with --origin and --unit": form == RELATIVE,
        "the time has no date; give --map date=COLUMN": form == CLOCK_ONLY,
        "the time cannot be read; give --time-format": time_us.isNull(),
        "the time is before 1990": time_us < _EARLIEST_US,
        "the time is in the future": time_us > _latest_us(),
        "the offset is missing or cannot be read": F.col("utc_offset_s").isNull(),
    }


def _ends(rows: DataFrame, options: Options) -> tuple[Column, Checks]:
    end_us, checks = F.lit(None).cast("bigint"), {}
    if "end" in rows.columns:
        end_us = F.col("end_us")
        checks["the end cannot be read"] = end_us.isNull() & _given("end")
    if "duration" in rows.columns:
        length_us = nearest_whole(
            F.col("duration_number") * (options.seconds_per("duration") or 1) * SECOND_US
        )
        length_us = F.when(F.abs(length_us) < 1e17, length_us.cast("bigint"))
        end_us = F.coalesce(end_us, F.col("time_us") + length_us)
        checks["the duration cannot be read"] = end_us.isNull() & _given("duration")
    checks["the end is before the start"] = end_us < F.col("time_us")
    checks["the end is in the future"] = end_us > _latest_us()
    return end_us, checks


def _visits(rows: DataFrame, options: Options, context: Context) -> Records:
    if "activity" not in rows.columns:
        rows = rows.withColumns({"activity": _text(rows, "activity"), "untyped": F.lit(True)})
    if "category" in rows.columns and "untyped" in rows.columns:
        taxonomy = load_taxonomy(options.taxonomy or BUILT_IN)
        rows = with_labels(
            rows.withColumnRenamed("activity", "given"),
            "category",
            taxonomy.activity,
            "activity",
            context,
        )
        rows = rows.withColumn(
            "activity", F.coalesce("given", F.when(F.col("untyped"), F.col("activity")))
        )
    end_us, end_checks = _ends(rows, options)
    unplaced, unlocated = F.col("location_id").isNull(), F.col("north").isNull()
    checks = {"no user": F.col("user").isNull(), **_time_checks(), **end_checks}
    if "entry_us" in rows.columns:
        checks["the exit is before the entry"] = F.col("time_us") < F.col("entry_us")
    checks["no place and no coordinates"] = unplaced & unlocated
    if options.rows == "fixes":
        checks["a GPS fix with no coordinates"] = unlocated
    columns = {
        "user_id": F.col("user"),
        "end_time": F.timestamp_micros(end_us),
        "location_id": _text(rows, "location"),
        "category": _text(rows, "category"),
    }
    key = [F.col("user_id"), F.col("time"), F.col("location_id")]
    key += [F.when(unplaced, F.col(axis)) for axis in ("lat", "lon")]
    return Records(rows.withColumns(columns), checks, key)


def _encounters(rows: DataFrame, options: Options, context: Context) -> Records:
    end_us, end_checks = _ends(rows, options)
    a, b = F.col("user_a"), F.col("user_b")
    complete = a.isNotNull() & b.isNotNull()
    columns = {
        "user_a": F.when(complete, F.least(a, b)),
        "user_b": F.greatest(a, b),
        "end_time": F.timestamp_micros(F.coalesce(end_us, F.col("time_us"))),
    }
    checks = {
        "no user": ~complete,
        "both users are the same": a == b,
        **_time_checks(),
        **end_checks,
    }
    return Records(rows.withColumns(columns), checks, [a, b, F.col("time"), F.col("end_time")])


def _by_keywords(
    rows: DataFrame, field: str, table: str, result: str, context: Context
) -> DataFrame:
    """Fill `result` from `field` where it is not given; what no keyword matches is `other`."""
    given = _text(rows, result)
    if field not in rows.columns:
        return rows.withColumn(result, given)
    rows = with_labels(
        rows.withColumn("given", given).drop(result), field, load_keywords(table), result, context
    )
    return rows.withColumn(
        result, F.coalesce("given", result, F.when(F.col(field).isNotNull(), OTHER))
    )


def _usage(rows: DataFrame, options: Options, context: Context) -> Records:
    rows = _by_keywords(rows, "host", options.services or "services", "service", context)
    rows = _by_keywords(rows, "category", options.scenes or "scenes", "scene", context)
    checks = {"no user": F.col("user").isNull(), **_time_checks()}
    count = F.lit(1)
    if "count" in rows.columns:
        number = F.col("count_number")
        count = F.when(number.isNull() & F.col("count").isNull(), 1).when(
            (number % 1 == 0) & number.between(0, 1e12), number
        )
    checks["the count is not a whole number"] = F.col("count").isNull()
    checks["no service and no scene"] = F.col("service").isNull() & F.col("scene").isNull()
    columns = {
        "user_id": F.col("user"),
        "count": count.cast("bigint"),
        "parts": F.lit(None).cast("array<bigint>"),
        "cohort": _text(rows, "cohort"),
    }
    key = [F.col(name) for name in ("user_id", "time", "service", "scene")]
    return Records(rows.withColumns(columns), checks, key)


KINDS: dict[str, Callable[[DataFrame, Options, Context], Records]] = {
    "visits": _visits,
    "encounters": _encounters,
    "usage": _usage,
}
