"""Visit regularity (Williams, "Periodic patterns in human mobility", part 1)."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean, ratio, steady
from habitus.engine.frames import each_batch
from habitus.jobs.regularity import tables
from habitus.jobs.regularity.chance import weigh_timing
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.shared.periods import anchored_periods
from habitus.model.periods import Periods
from habitus.pipeline.context import Context, Frames
from habitus.udfs.regularity import chronologies

_STEPS_PER_UNIT = 20


@dataclass(frozen=True)
class Scored:
    """The `regularity` table, with the periods and the trajectories that it comes from."""

    rows: DataFrame
    periods: Periods
    users: DataFrame


def per_user(inputs: Frames, context: Context) -> Scored | None:
    """Score each chronology that has enough visits. None if the data is too short for a period."""
    users, settings = inputs["trajectories"], context.settings[RegularitySettings]
    first, last = users.agg(F.min("first_day"), F.max("last_day")).collect()[0]
    periods = first and anchored_periods(first, last, settings, context, "regularity_anchor")
    if not periods:
        return None
    min_visits = settings.min_window_visits
    frequent = users.where(F.array_max("place_visits") >= periods.windows * min_visits).select(
        "user_id", "visits", "time_us", "utc_offset_s", "place", "place_ids", "place_categories"
    )
    rows = each_batch(frequent, chronologies, tables.REGULARITY.ddl(), periods, min_visits)
    return Scored(rows, periods, frequent.drop("place_categories"))


def summarize(found: Scored, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    scores, settings = context.cache(found.rows), context.settings[RegularitySettings]
    needed = (
        f"{settings.min_window_visits} visits to one place in every window of a period "
        "(regularity.min_window_visits)"
    )
    if not (scored := scores.select("user_id").distinct().count()):
        context.notes.append(f"No user has {needed}.")
        return {}
    context.left_out(inputs["trajectories"].count() - scored, f"without {needed}")
    weigh_timing(found.users, found.periods, context)
    return {tables.REGULARITY.name: scores, **_summaries(scores, settings.very_regular)}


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
    correlation = ratio(F.covar_samp("visits", "irregularity"), steady(spread))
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
