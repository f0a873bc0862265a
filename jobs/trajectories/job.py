"""The one shuffle: all of a user's rows meet in a partition, and leave it as one row."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of, local_clock_us
from habitus.engine.delta.types import arrow_schema
from habitus.engine.frames import each_batch, empty_frame, local_frame
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.jobs.trajectories.tables import HOURS, SET_ASIDE, TRAJECTORIES
from habitus.model.inputs import DIRECTION_NUMBERS
from habitus.model.schema import Column
from habitus.model.units import HOUR_US
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Earlier, Frames
from habitus.udfs.shared.arrow import hour_of_week
from habitus.udfs.shared.strays import Bulk, bulk_of
from habitus.udfs.trajectories.extending import LATER, ROW_COLUMNS, extend
from habitus.udfs.trajectories.packing import pack_partition

_NAMED = 5
_USER_GROUPS = 2**12
_PACKED = replace(
    TRAJECTORIES,
    columns=(
        *TRAJECTORIES.columns,
        Column("passings", "bigint", "The short stays at a place that were left out"),
    ),
)


@dataclass(frozen=True)
class Packed:
    """The `trajectories` and `set_aside` tables, and the rows in each local hour since 1970."""

    trajectories: DataFrame
    set_aside: DataFrame
    hours: pd.DataFrame


def per_user(inputs: Frames, context: Context) -> Packed:
    settings = context.settings[TrajectorySettings]
    visits, set_aside = _within_limit(inputs["visits"], context)
    by_hour = visits.groupBy(F.floor(local_clock_us() / HOUR_US).alias("hour"))
    filled = ("location_id", "category") if context.earlier else ()
    counts = F.count("*").alias("rows"), *(F.count(name).alias(name) for name in filled)
    hours = by_hour.agg(*counts).toArrow().to_pandas()
    if hours.empty:
        return Packed(empty_frame(visits.sparkSession, TRAJECTORIES), set_aside, hours)
    bulk = bulk_of(hours["hour"].to_numpy() // 24, hours["rows"].to_numpy(), settings)
    if bulk.stray_rows:
        context.notes.append(bulk.describe("no period or calendar begins or ends there"))
    is_whole = visits is inputs["visits"]
    if context.earlier and is_whole and _packing_loses_nothing(hours.sum(), context):
        has_categories = bool(hours["category"].any())
        packed = _extended(context.earlier, visits, bulk, context, has_categories=has_categories)
    else:
        packed = _packed(visits, bulk, context)
    if context.row_kind != "visits":
        packed = _counting_losses(context.cache(packed), visits, context)
    return Packed(packed, set_aside, hours)


def _packed(visits: DataFrame, bulk: Bulk, context: Context) -> DataFrame:
    direction = F.lit(0)
    for name, number in DIRECTION_NUMBERS.items():
        direction = F.when(F.col("direction") == name, number).otherwise(direction)
    rows = visits.select(
        "user_id",
        F.unix_micros("time").alias("time_us"),
        F.unix_micros("end_time").alias("end_us"),
        "utc_offset_s",
        "location_id",
        "category",
        "activity",
        "lat",
        "lon",
        direction.cast("tinyint").alias("direction"),
    )
    return context.by_key(rows, "user_id").each(
        pack_partition,
        _PACKED.ddl(),
        row_kind=context.row_kind,
        settings=context.settings[TrajectorySettings],
        bulk=bulk,
        schema=arrow_schema(_PACKED),
    )


def _packing_loses_nothing(counts: pd.Series, context: Context) -> bool:
    """Whether the stored trajectories hold all that packing needs of the rows they were made from.

    They do not for scans, fixes and rows with no place, which are merged and clustered. Also, a
    place with no category stores its activity instead. That can be undone only if all rows have a
    category, or none has.
    """
    is_placed = context.row_kind == "visits" and counts["location_id"] == counts["rows"]
    return bool(is_placed and counts["category"] in (0, counts["rows"]))


def _extended(
    earlier: Earlier, visits: DataFrame, bulk: Bulk, context: Context, *, has_categories: bool
) -> DataFrame:
    """Pack only the rows of the new days, and merge them into the stored trajectories."""
    recent = visits.where(F.col("time") >= F.timestamp_micros(F.lit(earlier.from_us)))
    later = context.cache(_packed(recent, bulk, context).select("user_id", *ROW_COLUMNS))
    later = later.withColumnsRenamed({name: LATER + name for name in ROW_COLUMNS})
    both = later.join(earlier.table.select("user_id", *ROW_COLUMNS), "user_id", "full")
    schema = arrow_schema(TRAJECTORIES)
    return each_batch(both, extend, TRAJECTORIES.ddl(), has_categories, bulk, schema)


def summarize(packed: Packed, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    slot = hour_of_week(packed.hours["hour"].to_numpy(np.int64) * HOUR_US)
    hours = packed.hours.assign(slot=slot).groupby("slot", as_index=False)["rows"].sum()
    return {
        TRAJECTORIES.name: packed.trajectories,
        HOURS.name: local_frame(packed.trajectories.sparkSession, hours, HOURS),
        SET_ASIDE.name: packed.set_aside,
    }


def _counting_losses(packed: DataFrame, rows: DataFrame, context: Context) -> DataFrame:
    """Tell how many passings and users were left out, and return the users' rows of `packed`."""
    settings = context.settings[TrajectorySettings]
    users, passings = packed.agg(F.count("user_id"), F.sum("passings")).collect()[0]
    least = (
        f"{settings.stay_minutes:g} minutes (trajectories.stay_minutes)"
        if context.row_kind == "fixes"
        else f"{settings.passing_minutes:g} minutes (trajectories.passing_minutes)"
    )
    if passings:
        context.notes.append(f"Left out {counted(passings, 'passing')} of under {least}.")
    context.left_out(rows.select("user_id").distinct().count() - users, f"with no stay of {least}")
    return packed.where(F.col("user_id").isNotNull())


def _within_limit(visits: DataFrame, context: Context) -> tuple[DataFrame, DataFrame]:
    """The visits of the users that fit in a task's memory, and the `set_aside` table."""
    limit = context.settings[TrajectorySettings].max_rows
    # A few groups of users are counted sooner than each user, and seldom is one over the limit.
    grouped = visits.select(hash_of("user_id").bitwiseAND(_USER_GROUPS - 1).alias("group"))
    may_exceed = not grouped.groupBy("group").count().where(F.col("count") > limit).isEmpty()
    counts = visits.groupBy("user_id").agg(F.count("*").alias("rows")).where(F.col("rows") > limit)
    named = counts.orderBy(F.desc("rows"), "user_id").take(_NAMED) if may_exceed else []
    if not named:
        return visits, empty_frame(visits.sparkSession, SET_ASIDE)
    counts = context.cache(counts)
    context.notes.append(
        f"Set aside {counted(counts.count(), 'user')} with more than {limit:,} "
        "rows (trajectories.max_rows); the table set_aside lists them."
    )
    context.private_notes.append(
        f"Set aside: {', '.join(f'{user} ({rows:,} rows)' for user, rows in named)}."
    )
    return visits.join(counts, "user_id", "left_anti"), counts
