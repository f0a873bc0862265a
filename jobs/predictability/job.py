"""Predictability: each user's bounds, their states through the week, and their context."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.frames import each_batch, empty_frames
from habitus.jobs.job import Context, Frames
from habitus.jobs.predictability import tables
from habitus.jobs.predictability.context import by_activity
from habitus.jobs.predictability.states import states
from habitus.udfs.predictability import score_users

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
        rest = empty_frames(users.sparkSession, tables.STATE_TABLES + tables.CONTEXT_TABLES)
    else:
        rest = states(users.where(long_enough), scored, context) | by_activity(scored, context)
    return {tables.PREDICTABILITY.name: scores, **rest}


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
