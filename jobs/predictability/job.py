"""Predictability: each user's bounds, their states through the week, and their context."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.frames import each_batch, empty_frames
from habitus.jobs.job import Context, Frames
from habitus.jobs.predictability import tables
from habitus.jobs.predictability.context import by_activity
from habitus.jobs.predictability.states import states
from habitus.udfs.predictability import score_users

_STEPS = 50
_BY_ACTIVITY = "activities array<string>, activity_visits array<int>, activity_pi_lz array<double>"


def run(inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, min_visits = inputs["trajectories"], context.settings.predictability.min_visits
    scores = context.cache(score(users, context))
    long_enough = F.col("visits") >= min_visits
    scored = scores.where(long_enough)
    if scored.isEmpty():
        context.notes.append(
            f"No user has {min_visits} visits (predictability.min_visits), so there are no LZ "
            "values, timelines or rhythms."
        )
        return empty_frames(users.sparkSession, tables.PREDICTABILITY_TABLES) | {
            tables.PREDICTABILITY.name: scores
        }
    frames = states(users.where(long_enough), scored, context) | by_activity(scored, context)
    return frames | {
        tables.PREDICTABILITY.name: scores,
        tables.DISTRIBUTION.name: _histograms(scored, frames),
    }


def _histograms(scored: DataFrame, frames: Frames) -> DataFrame:
    bounds = scored.unpivot(
        [], ["pi_random", "pi_shannon", "pi_lz", "pi_lz_shuffled"], "measure", "value"
    )
    residuals = frames[tables.RESIDUALS.name].select(F.lit("residual"), "residual")
    steps = bounds.union(residuals).withColumn("value", F.floor(F.col("value") * _STEPS) / _STEPS)
    measure = F.when(F.col("significant"), "period_significant").otherwise("period_other")
    values = steps.union(frames[tables.RHYTHMS.name].select(measure, "period_hours")).dropna()
    return values.groupBy("measure", "value").agg(F.count("*").alias("users"))


def score(users: DataFrame, context: Context) -> DataFrame:
    """The `predictability` table, with each user's figures for each activity as lists."""
    needed = users.select(
        "user_id",
        "visits",
        "locations",
        "radius_of_gyration_m",
        "engagement",
        "place",
        "activity",
        "activities",
    )
    schema = f"{tables.PREDICTABILITY.ddl()}, {_BY_ACTIVITY}"
    settings = context.settings
    return each_batch(
        needed, score_users, schema, settings.predictability.min_visits, settings.seed
    )
