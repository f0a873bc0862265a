"""Predictability: each user's bounds, overall, in each slot of the week, and by activity."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch
from habitus.jobs.predictability import tables
from habitus.jobs.predictability.activities import by_activity
from habitus.jobs.predictability.chance import weigh_order
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.predictability.states import states
from habitus.pipeline.context import Context, Frames
from habitus.udfs.predictability.entropy import score_users

_STEPS = 50
_BY_ACTIVITY = "activities array<string>, activity_visits array<int>, activity_pi_lz array<double>"


def per_user(inputs: Frames, context: Context) -> DataFrame:
    """The `predictability` table, with each user's figures for each activity as lists."""
    needed = inputs["trajectories"].select(
        "user_id",
        "visits",
        "locations",
        "radius_of_gyration_m",
        "engagement",
        "direction",
        "place",
        "activity",
        "activities",
    )
    schema = f"{tables.PREDICTABILITY.ddl()}, {_BY_ACTIVITY}"
    settings = context.settings[PredictabilitySettings]
    return each_batch(
        needed, score_users, schema, settings, context.row_kind, context.settings.seed
    )


def summarize(scores: DataFrame, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, min_visits = inputs["trajectories"], context.settings[PredictabilitySettings].min_visits
    scores, long_enough = context.cache(scores), F.col("visits") >= min_visits
    everyone, enough = scores.agg(F.count("*"), F.count_if(long_enough)).collect()[0]
    if not enough:
        context.notes.append(
            f"No user has {min_visits} visits (predictability.min_visits), so there are no LZ "
            "values, timelines or rhythms."
        )
        return {tables.PREDICTABILITY.name: scores}
    context.left_out(
        everyone - enough, f"with under {min_visits} visits (predictability.min_visits)"
    )
    scored = scores.where(long_enough)
    weigh_order(scored, context)
    frames = states(users.where(long_enough), scored, context) | by_activity(scored, context)
    return frames | {
        tables.PREDICTABILITY.name: scores,
        tables.DISTRIBUTION.name: _histograms(scored, frames),
    }


def _histograms(scored: DataFrame, frames: Frames) -> DataFrame:
    """The `predictability_distribution` table: users by bound, residual and rhythm's period."""
    bounds = scored.unpivot(
        [], ["pi_random", "pi_shannon", "pi_lz", "pi_lz_shuffled"], "measure", "value"
    )
    if tables.RESIDUALS.name in frames:
        bounds = bounds.union(frames[tables.RESIDUALS.name].select(F.lit("residual"), "residual"))
    steps = bounds.withColumn("value", F.floor(F.col("value") * _STEPS) / _STEPS)
    measure = F.when(F.col("significant"), "period_significant").otherwise("period_other")
    values = steps.union(frames[tables.RHYTHMS.name].select(measure, "period_hours")).dropna()
    return values.groupBy("measure", "value").agg(F.count("*").alias("users"))
