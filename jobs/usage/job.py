"""Usage communities: demand matrices, Louvain on their distances, and each community's pattern."""

from dataclasses import dataclass
from itertools import product

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of, local_clock_us
from habitus.engine.frames import local_frame, spread
from habitus.jobs.usage import patterns, tables
from habitus.jobs.usage.chance import with_verdicts
from habitus.jobs.usage.scenes import with_scenes
from habitus.jobs.usage.spec import UsageSettings
from habitus.model.errors import HabitusError
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Frames
from habitus.udfs.usage import louvain
from habitus.udfs.usage.demand import DEMAND, OTHER, Grid, demand

_COHORT = ["view", "cohort"]
_USERS_PER_TASK = 20_000


@dataclass(frozen=True)
class Demand:
    """Each active user's demand matrices, over the cells of `grid`."""

    matrices: DataFrame
    grid: Grid


def per_user(inputs: Frames, context: Context) -> Demand:
    records, settings = inputs["usage"], context.settings[UsageSettings]
    if "trajectories" in inputs and not records.where(F.col("scene").isNull()).isEmpty():
        records = with_scenes(records, inputs["trajectories"], context)

    hours = [f"{hour:02}" for hour in range(24)]
    grid = Grid(
        {"hour": hours}
        | {axis: _labels(records, axis, settings.max_labels) for axis in ("service", "scene")}
    )
    rows = records.select(
        "user_id",
        F.coalesce("cohort", F.lit("all")).alias("cohort"),
        local_clock_us().alias("local_us"),
        # The null model shuffles the rows as they were given, before ingest added any up.
        F.explode(F.coalesce("parts", F.array(F.coalesce("count", F.lit(1))))).alias("count"),
        "service",
        "scene",
    )
    matrices = context.by_key(rows, "user_id").each(demand, DEMAND, grid=grid, settings=settings)
    return Demand(matrices, grid)


def summarize(found: Demand, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    matrices, grid, settings = (
        context.cache(found.matrices),
        found.grid,
        context.settings[UsageSettings],
    )
    everyone, active = (
        rows.select("user_id").distinct().count() for rows in (inputs["usage"], matrices)
    )
    activity = (
        f"more than {settings.min_records_per_day:g} records a day (usage.min_records_per_day) "
        f"on {counted(settings.min_days, 'day')} or more (usage.min_days)"
    )
    if active:
        context.left_out(everyone - active, f"without {activity}")
    else:
        context.notes.insert(0, f"No user has {activity}.")
    cohorts = _cohorts(matrices, context)
    cells = local_frame(matrices.sparkSession, _cells(grid), tables.CELLS)
    frames = {tables.DEMAND.name: matrices, tables.CELLS.name: cells}
    if cohorts is None:
        return frames

    sample, members = _communities(matrices, cohorts, grid, context)
    sizes = context.cache(_numbered(members))
    frequent = context.cache(patterns.patterns(members, sizes, cells, settings.frequent_share))
    groups = sizes.join(patterns.descriptions(frequent), patterns.COMMUNITY, "inner")
    return frames | {
        tables.COMMUNITIES.name: members.join(sizes, [*_COHORT, "found"], "inner"),
        tables.PATTERNS.name: frequent,
        tables.GROUPS.name: groups.withColumns(
            {"users": F.col("members"), "share": F.col("cohort_share")}
        ),
        tables.SUMMARY.name: _summary(sample, cohorts, context),
    }


def _labels(records: DataFrame, axis: str, most: int) -> list[str]:
    """The commonest labels, followed by `other` if any record is that or has a rarer one."""
    totals = (
        records.where(F.col(axis).isNotNull())
        .groupBy(axis)
        .agg(F.sum(F.coalesce("count", F.lit(1))).alias("total"))
    )
    commonest = [
        label for label, _ in totals.orderBy(F.desc("total"), axis).limit(most + 1).collect()
    ]
    named = [label for label in commonest if label != OTHER][:most]
    return named + [OTHER] * (len(commonest) > len(named))


def _cells(grid: Grid) -> pd.DataFrame:
    cells = [
        (view, cell, *labels)
        for view in grid.views
        for cell, labels in enumerate(product(*grid.axes(view)))
    ]
    return pd.DataFrame(cells, columns=tables.CELLS.names)


def _cohorts(matrices: DataFrame, context: Context) -> DataFrame | None:
    """The views of the cohorts that are large enough to mine, with their users."""
    settings = context.settings[UsageSettings]
    sizes = context.cache(matrices.groupBy(_COHORT).agg(F.count("*").alias("users")))
    enough = F.col("users") >= settings.min_users
    mined, everyone = sizes.agg(
        F.count_distinct(F.when(enough, F.col("cohort"))), F.count_distinct("cohort")
    ).collect()[0]
    if mined > settings.max_cohorts:
        raise HabitusError(
            f"There are {mined:,} cohorts, and usage.max_cohorts is {settings.max_cohorts:,}; map "
            "a coarser column to cohort, or raise that limit."
        )
    if mined < everyone:
        context.notes.append(
            f"Left out {counted(everyone - mined, 'cohort')} of under {settings.min_users} users "
            "(usage.min_users)."
        )
    return sizes.where(enough) if mined else None


def _communities(
    matrices: DataFrame, cohorts: DataFrame, grid: Grid, context: Context
) -> tuple[DataFrame, DataFrame]:
    """Cluster a sample of each cohort, and assign the other users to its communities.

    Returns the sample with its scores, and all members. Both have their community in `found`.
    """
    settings, seed = context.settings[UsageSettings], context.settings.seed
    by_chance = Window.partitionBy(_COHORT).orderBy(F.xxhash64(F.lit(seed), "user_id"), "user_id")
    ranks = matrices.select(*_COHORT, "user_id", F.row_number().over(by_chance).alias("rank"))
    chosen = context.cache(
        ranks.where(F.col("rank") <= settings.sample_users).join(cohorts, _COHORT, "left_semi")
    )
    sampled = spread(matrices.join(chosen, [*_COHORT, "user_id"], "inner"), *_COHORT).groupBy(
        _COHORT
    )
    sample = context.cache(
        sampled.applyInArrow(
            lambda users: louvain.cluster_sample(users, grid, settings, seed), louvain.SAMPLE
        )
    )
    members = sample.drop("degree", *louvain.SCORES)

    large = cohorts.where(F.col("users") > settings.sample_users)
    if large.isEmpty():
        return sample, members
    tasks = large.select(*_COHORT, F.ceil(F.col("users") / _USERS_PER_TASK).alias("tasks"))
    rest = (
        matrices.drop("tally")
        .join(chosen, [*_COHORT, "user_id"], "left_anti")
        .join(tasks, _COHORT, "inner")
    )
    rest = rest.withColumn("task", F.pmod(hash_of("user_id"), "tasks"))
    copies = sample.join(tasks, _COHORT, "inner").withColumn(
        "task", F.explode(F.sequence(F.lit(0), F.col("tasks") - 1))
    )
    left, right = (
        spread(each.toDF(*each.columns), *_COHORT, "task").groupBy(*_COHORT, "task")
        for each in (rest, copies)
    )
    assigned = left.cogroup(right).applyInArrow(
        lambda users, own: louvain.assign(users, own, grid, settings), louvain.MEMBERS
    )
    return sample, members.union(context.cache(assigned))


def _numbered(members: DataFrame) -> DataFrame:
    sizes = members.groupBy(*_COHORT, "found").agg(F.count("*").alias("members"))
    cohort = Window.partitionBy(_COHORT)
    return sizes.withColumns(
        {
            "community": F.row_number().over(cohort.orderBy(F.desc("members"), "found")) - 1,
            "cohort_share": F.col("members") / F.sum("members").over(cohort),
        }
    )


def _summary(sample: DataFrame, cohorts: DataFrame, context: Context) -> DataFrame:
    scores = sample.groupBy(*_COHORT, *louvain.SCORES).agg(
        F.count("*").alias("sampled_users"), (F.max("found") + 1).alias("communities")
    )
    mined = scores.join(cohorts, _COHORT, "inner").toArrow().to_pandas()
    return local_frame(sample.sparkSession, with_verdicts(mined, context), tables.SUMMARY)
