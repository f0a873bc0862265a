"""Mobility profiles: each user's graph features, then the groups, then each user's profile."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean, steady
from habitus.engine.frames import each_batch, local_frame
from habitus.jobs.profiles import chance, fitting, tables
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.shared.samples import seeded_sample
from habitus.pipeline.context import Context, Frames
from habitus.udfs.profiles import features as udfs
from habitus.udfs.profiles.model import Groups, vote

_GRAPH_COLUMNS = ("user_id", "visits", "locations", "place", "place_lat", "place_lon")


def per_user(inputs: Frames, context: Context) -> DataFrame:
    """The `profile_features` table."""
    return each_batch(
        _eligible(inputs["trajectories"], context).select(*_GRAPH_COLUMNS),
        udfs.features,
        tables.FEATURE_TABLE.ddl(),
        context.settings[ProfileSettings],
    )


def summarize(features: DataFrame, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, settings = inputs["trajectories"], context.settings[ProfileSettings]
    spark, features = users.sparkSession, context.cache(features)
    measured = features.count()
    context.left_out(
        users.count() - measured,
        f"with under {settings.min_visits} visits (profiles.min_visits) or {settings.min_places} "
        "places (profiles.min_places)",
    )
    frames = {
        tables.FEATURE_TABLE.name: features,
        tables.GRAPHS.name: location_graphs(users),
        tables.STABILITY.name: _stability(users, context),
    }
    model = context.saved.get(tables.MODEL.name)
    histories = _eligible(users, context)
    groups = (
        fitting.fit(features, histories, context)
        if model is None
        else fitting.saved(model, features)
    )
    if groups is None:
        return frames

    profiles = context.cache(each_batch(features, vote, tables.PROFILES.ddl(), groups))
    sizes = _sizes(profiles, groups)
    context.left_out(measured - sizes["users"].sum(), "as outliers, or for lack of a feature")
    found = {
        tables.GROUPS: sizes,
        tables.DISTRIBUTIONS: _distributions(profiles.join(features, "user_id", "inner"), context),
        tables.MODEL: pd.DataFrame({"groups": [groups.model_dump_json()]}),
    }
    frames |= {table.name: local_frame(spark, rows, table) for table, rows in found.items()}
    if model is not None:
        frames[tables.MOVES.name] = moves = context.cache(_moves(profiles, context))
        now = chance.weigh_groups(histories, groups, context)
        chance.weigh_moves(moves, groups.steadiness, now, context)
    return frames | {tables.PROFILES.name: profiles}


def location_graphs(users: DataFrame) -> DataFrame:
    """The `location_graphs` table: each user's counts of moves from place to place."""
    return each_batch(
        users.select("user_id", "place", "place_ids"), udfs.edges, tables.GRAPHS.ddl()
    )


def _eligible(users: DataFrame, context: Context) -> DataFrame:
    settings = context.settings[ProfileSettings]
    return users.where(
        (F.col("visits") >= settings.min_visits) & (F.col("locations") >= settings.min_places)
    )


def _stability(users: DataFrame, context: Context) -> DataFrame:
    """The `profile_stability` table: the features over users' first so many weeks."""
    settings = context.settings[ProfileSettings]
    long_enough = F.datediff("last_day", "first_day") + 1 >= 7 * min(settings.stability_weeks)
    tracked = (
        _eligible(users, context)
        .where(long_enough)
        .select(*_GRAPH_COLUMNS, "first_day", "last_day", "time_us", "utc_offset_s")
    )
    early = each_batch(
        tracked, udfs.early_features, f"{tables.FEATURE_TABLE.ddl()}, weeks int", settings
    )
    values = early.unpivot("weeks", list(udfs.FEATURES), "feature", "value").dropna()
    return values.groupBy("weeks", "feature").agg(
        F.count("*").alias("users"),
        mean("value").alias("mean"),
        steady(F.stddev_pop("value")).alias("deviation"),
    )


def _sizes(profiles: DataFrame, groups: Groups) -> pd.DataFrame:
    """The `profile_groups` table."""
    counts = profiles.groupBy("profile").agg(
        F.count("*").alias("users"), mean("consistency").alias("consistency")
    )
    sizes = counts.toArrow().to_pandas()
    signatures = {
        name: " ".join(
            f"{'+' if sign > 0 else '-'}{feature}"
            for feature, sign in zip(groups.scales, signs, strict=True)
            if sign
        )
        for name, signs in zip(groups.names, groups.signatures, strict=False)
    }
    return sizes.assign(
        share=sizes["users"] / sizes["users"].sum(),
        signature=[signatures.get(name) for name in sizes["profile"]],
    )


def _distributions(profiled: DataFrame, context: Context) -> pd.DataFrame:
    """The `profile_distributions` table, from rows with each user's profile and features."""
    most = context.settings[ProfileSettings].sample_users
    sample = seeded_sample(profiled, most, context.settings.seed).to_pandas()
    values = sample.melt("profile", list(udfs.FEATURES), "feature").dropna()
    if values.empty:
        return values
    described = values.groupby(["profile", "feature"])["value"].describe(
        [0.1, 0.25, 0.5, 0.75, 0.9]
    )
    names = {"count": "users"} | {f"{percent}%": f"p{percent}" for percent in (10, 25, 50, 75, 90)}
    return described.rename(columns=names).reset_index()


def _moves(profiles: DataFrame, context: Context) -> DataFrame:
    """The `profile_moves` table: each user's profile when the groups were fitted, and now.

    If the saved tables come from a run that itself applied saved groups, its `profile_before` is
    used, and not its `profiles`.
    """
    before = context.saved["profile_moves"].select("user_id", "profile_before")
    if before.isEmpty():
        before = context.saved["profiles"].select(
            "user_id", F.col("profile").alias("profile_before")
        )
    after = profiles.select("user_id", F.col("profile").alias("profile_after"))
    # Another lake's users are not copied into this one.
    how = "right" if context.saved_elsewhere else "full"
    moves = before.dropna().join(after, "user_id", how)
    return moves.withColumn("moved", F.col("profile_before") != F.col("profile_after"))
