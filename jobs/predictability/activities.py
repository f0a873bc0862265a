"""Predictability in context: within each activity, and regressed on activity shares."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean, ratio
from habitus.engine.frames import each_batch, each_partition, local_frame
from habitus.jobs.predictability import tables
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.native.shared.jit import Floats
from habitus.pipeline.context import Context
from habitus.udfs.predictability import regression


def by_activity(scores: DataFrame, context: Context) -> dict[str, DataFrame]:
    """The tables by activity and of the regression, from the scores of users with enough visits."""
    limit = context.settings[PredictabilitySettings].max_regression_activities
    lists = F.arrays_zip("activities", "activity_visits", "activity_pi_lz")
    pairs = scores.select(
        "user_id",
        F.col("pi_lz").alias("pi_lz_unfiltered"),
        F.inline(lists).alias("activity", "visits", "pi_lz"),
    )
    is_scored = F.col("pi_lz").isNotNull()
    activities = pairs.groupBy("activity").agg(
        F.count("pi_lz").alias("users"),
        mean("pi_lz").alias("pi_lz"),
        mean(F.when(is_scored, F.col("pi_lz_unfiltered"))).alias("pi_lz_unfiltered"),
        F.count("*").alias("regression_users"),
    )
    frames = {tables.CONTEXT.name: pairs.where(is_scored)}
    listed = activities.orderBy("activity").limit(limit + 1).toArrow().to_pandas()
    if listed.empty:
        context.notes.append("The visits have no activities, so there is no context or regression.")
    elif len(listed) > limit:
        context.notes.append(
            f"The regression is left out: there are more than {limit:,} activities "
            "(predictability.max_regression_activities)."
        )
        frames[tables.ACTIVITIES.name] = activities.withColumn("coefficient", F.lit(None))
    else:
        frames |= _regress(scores, listed, context)
    return frames


def _regress(scores: DataFrame, activities: pd.DataFrame, context: Context) -> dict[str, DataFrame]:
    """Regress pi_lz on each user's shares of visits by activity.

    Returns the tables of coefficients, of residuals, and of the fit in sample and cross-validated.
    """
    names = activities["activity"].tolist()
    users = scores.where(F.size("activities") > 0).select(
        "user_id", "pi_lz", "activities", "activity_visits"
    )
    coefficients = regression.fit(_moments(users, names, context))
    residuals = each_batch(
        users,
        regression.residuals,
        tables.RESIDUALS.ddl(),
        names,
        coefficients,
        context.settings.seed,
    )
    residuals = context.cache(residuals)
    errors = []
    for suffix in ("", "_cv"):
        residual = F.col(f"residual{suffix}")
        unexplained = ratio(F.avg(residual**2), F.round(F.var_pop("pi_lz"), 14))
        errors += [
            F.round(1 - unexplained, 8).alias(f"r2{suffix}"),
            mean(F.abs(residual)).alias(f"mae{suffix}"),
        ]
    fitted = activities.assign(coefficient=coefficients[-1])
    return {
        tables.ACTIVITIES.name: local_frame(scores.sparkSession, fitted, tables.ACTIVITIES),
        tables.RESIDUALS.name: residuals,
        tables.REGRESSION.name: residuals.agg(F.count("*").alias("users"), *errors),
    }


def _moments(users: DataFrame, names: list[str], context: Context) -> Floats:
    """X'[X y] for each fold, where X holds the users' activity shares and y their pi_lz.

    The shape is (folds, activities, activities + 1).
    """
    folds = context.settings[PredictabilitySettings].folds
    parts = each_partition(
        users,
        regression.moments,
        regression.MOMENTS,
        activities=names,
        folds=folds,
        seed=context.settings.seed,
    )
    *cells, moment = parts.groupBy("fold", "row", "column").agg(F.sum("moment")).toArrow().columns
    sums = np.zeros((folds, len(names), len(names) + 1))
    sums[tuple(index.to_numpy() for index in cells)] = moment.to_numpy()
    return sums
