"""The one shuffle: all of a user's rows meet in a partition, and leave it as one row."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import local_clock_us
from habitus.engine.frames import empty_frame
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.jobs.trajectories.tables import HOURS, SET_ASIDE, TRAJECTORIES
from habitus.model.units import FIRST_MONDAY_US, HOUR_US
from habitus.model.wording import counted
from habitus.native.predictability.entropy import WEEK_HOURS
from habitus.pipeline.context import Context, Frames
from habitus.udfs.trajectories.packing import pack_partition

_NAMED = 5


@dataclass(frozen=True)
class Packed:
    """The `trajectories` and `set_aside` tables, and the visits of the users in the first."""

    trajectories: DataFrame
    set_aside: DataFrame
    visits: DataFrame


def per_user(inputs: Frames, context: Context) -> Packed:
    settings, meaning = context.settings[TrajectorySettings], context.memory.get("rows", "visits")
    visits, set_aside = _within_limit(inputs["visits"], context)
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
    )
    packed = context.by_key(rows, "user_id").each(
        pack_partition,
        TRAJECTORIES.ddl(),
        meaning=meaning,
        settings=settings,
        names=TRAJECTORIES.names,
    )
    if meaning == "fixes":  # Any other row is part of a visit, so only fixes can lose a user.
        packed = context.cache(packed)
        context.left_out(
            visits.select("user_id").distinct().count() - packed.count(),
            f"with no stay of {settings.stay_minutes:g} minutes (trajectories.stay_minutes)",
        )
    return Packed(packed, set_aside, visits)


def summarize(packed: Packed, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    slot = F.pmod(F.floor((local_clock_us() - FIRST_MONDAY_US) / HOUR_US), F.lit(WEEK_HOURS))
    return {
        TRAJECTORIES.name: packed.trajectories,
        HOURS.name: packed.visits.groupBy(slot.alias("slot")).agg(F.count("*").alias("rows")),
        SET_ASIDE.name: packed.set_aside,
    }


def _within_limit(visits: DataFrame, context: Context) -> tuple[DataFrame, DataFrame]:
    """The visits of the users that fit in a task's memory, and the `set_aside` table."""
    limit = context.settings[TrajectorySettings].max_rows
    counts = visits.groupBy("user_id").agg(F.count("*").alias("rows")).where(F.col("rows") > limit)
    named = counts.orderBy(F.desc("rows"), "user_id").limit(_NAMED).collect()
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
