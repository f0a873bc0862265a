"""Visit regularity (Williams, "Periodic patterns in human mobility", part 1)."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.conf.defaults import RegularitySettings
from habitus.jobs.frames import each_batch, empty_frame, empty_frames, mean, steady
from habitus.jobs.job import Context, Frames
from habitus.jobs.regularity import tables
from habitus.periods import Periods, cut_periods
from habitus.udfs.regularity import chronologies

_STEPS_PER_UNIT = 20


def run(inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, settings = inputs["trajectories"], context.settings.regularity
    if periods := _periods(users, context):
        scores = context.cache(_score(users, periods, settings.min_window_visits))
        if not scores.isEmpty():
            return {tables.REGULARITY.name: scores, **_summaries(scores, settings.very_regular)}
        context.notes.append(
            f"No user has {settings.min_window_visits} visits to one place in every window of a "
            "period (regularity.min_window_visits)."
        )
    return empty_frames(users.sparkSession, tables.REGULARITY_TABLES)


def score(users: DataFrame, context: Context) -> DataFrame:
    """The `regularity` table alone."""
    if periods := _periods(users, context):
        return _score(users, periods, context.settings.regularity.min_window_visits)
    return empty_frame(users.sparkSession, tables.REGULARITY)


def anchored_periods(
    first: date, last: date, settings: RegularitySettings, context: Context, memory_key: str
) -> Periods | None:
    """The periods of data from `first` to `last`, in step with earlier runs; or None."""
    anchor = context.memory.get(memory_key)
    periods = cut_periods(first, last, settings, date.fromisoformat(anchor) if anchor else None)
    context.notes.append(periods.describe(first, last))
    if periods.count and not anchor and not settings.start:
        context.remembered[memory_key] = periods.start.isoformat()
    return periods if periods.count else None


def _periods(users: DataFrame, context: Context) -> Periods | None:
    first, last = users.agg(F.min("first_day"), F.max("last_day")).collect()[0]
    return (
        anchored_periods(first, last, context.settings.regularity, context, "regularity_anchor")
        if first
        else None
    )


def _score(users: DataFrame, periods: Periods, min_visits: int) -> DataFrame:
    frequent = users.where(F.array_max("place_visits") >= periods.windows * min_visits).select(
        "user_id", "time_us", "utc_offset_s", "place", "place_ids", "place_categories"
    )
    return each_batch(frequent, chronologies, tables.REGULARITY.ddl(), periods, min_visits)


def _summaries(scores: DataFrame, very_regular: float) -> dict[str, DataFrame]:
    is_very_regular = F.col("irregularity") <= very_regular
    users = F.count_distinct("user_id")
    means = (
        F.count("*").alias("chronologies"),
        users.alias("users"),
        mean("irregularity").alias("irregularity"),
        mean("irregularity_random").alias("irregularity_random"),
        mean(is_very_regular.cast("int")).alias("very_regular_share"),
    )
    regular_users = F.count_distinct(F.when(is_very_regular, F.col("user_id")))
    spread = F.stddev_samp("visits") * F.stddev_samp("irregularity")
    correlation = F.try_divide(F.covar_samp("visits", "irregularity"), steady(spread))
    step = F.floor(F.col("irregularity") * _STEPS_PER_UNIT) / _STEPS_PER_UNIT
    return {
        tables.SUMMARY.name: scores.agg(
            *means,
            (regular_users / users).alias("very_regular_user_share"),
            F.round(correlation, 8).alias("visits_correlation"),
        ),
        tables.DISTRIBUTION.name: scores.groupBy(step.alias("irregularity_from")).agg(*means),
        tables.CATEGORIES.name: scores.dropna(subset="category").groupBy("category").agg(*means),
        tables.PLACES.name: scores.groupBy("location_id").agg(*means),
        tables.FREQUENCY.name: scores.groupBy("visits").agg(*means),
    }
