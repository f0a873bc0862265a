"""Temporal activity motifs: days, candidates, motifs, then their coverage and their ratios."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition, local_frame
from habitus.jobs.motifs import days, ratios, selection, tables
from habitus.jobs.motifs.chance import beyond_chance
from habitus.jobs.motifs.expectation import expected_days
from habitus.jobs.motifs.key import activity_key
from habitus.jobs.motifs.spec import MotifSettings
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Frames
from habitus.udfs.motifs import counting as udfs
from habitus.udfs.movement.anchors import ROLES

_NAMED = 5


@dataclass(frozen=True)
class UserDays:
    """Each user's day sequences, in which an activity is its position in `activities`.

    `users` is the number of rows.
    """

    rows: DataFrame
    activities: list[str]
    users: int


def per_user(inputs: Frames, context: Context) -> UserDays | None:
    users, settings = inputs["trajectories"], context.settings[MotifSettings]
    given = days.list_activities(users)
    activities, users = given or list(ROLES), _without_bots(users, context)
    rare = days.rare_places(users, settings.min_place_visits)
    if given:
        marked = days.with_rare_places(users, context.cache(rare))
    else:
        context.notes.append(
            "No visit has an activity, so motifs use Home, Work and Other, as `habitus movement` "
            "finds them, for the users who have a home. To use activities of your own, ingest with "
            "--map activity=COLUMN."
        )
        marked = days.with_made_activities(users, rare, context)
    rows = context.cache(days.user_days(marked, activities, settings))
    too_long = F.col("longest_day") > settings.max_day_length
    with_days, set_aside = rows.agg(F.count("*"), F.count_if(too_long)).collect()[0]
    a_day = (
        f"two different activities at places with {settings.min_place_visits} visits or more "
        "(motifs.min_place_visits)"
    )
    if not with_days:
        context.notes.append(f"No day has {a_day}.")
        return None
    context.left_out(users.count() - with_days, f"with no day of {a_day}")
    if set_aside:
        _name_set_aside(rows.where(too_long), set_aside, context)
    left = with_days - set_aside
    return UserDays(rows.where(~too_long), activities, left) if left else None


def _without_bots(users: DataFrame, context: Context) -> DataFrame:
    """Drop the users with far more visits a day than the median user, and note who they are.

    One such id, as of a bot or a shared card, would turn thousands of candidates into motifs.
    """
    settings, pace = context.settings[MotifSettings], F.col("visits") / F.col("active_days")
    busy = users.where(pace >= settings.bot_visits).select("user_id", pace.alias("pace"))
    if settings.min_users == 1 or busy.isEmpty():
        return users
    most = settings.bot_ratio * users.agg(F.median(pace)).collect()[0][0]
    bots = busy.where(F.col("pace") > most)
    if not (named := bots.orderBy(F.desc("pace"), "user_id").take(_NAMED)):
        return users
    context.notes.append(
        f"Set aside {counted(bots.count(), 'user')} with over {settings.bot_ratio:g} times the "
        "median user's visits a day, as a bot or a shared card has (motifs.bot_ratio)."
    )
    listed = ", ".join(f"{user} ({visits:,.0f} visits a day)" for user, visits in named)
    context.private_notes.append(f"Set aside: {listed}.")
    return users.where((pace < settings.bot_visits) | (pace <= most))


def _name_set_aside(rows: DataFrame, count: int, context: Context) -> None:
    """Note the users who were dropped for having a day longer than `max_day_length`."""
    limit = context.settings[MotifSettings].max_day_length
    longest = rows.select("user_id", "longest_day").orderBy(F.desc("longest_day"), "user_id")
    context.notes.append(
        f"Set aside {counted(count, 'user')} with a day of more than {limit:,} activities "
        "(motifs.max_day_length)."
    )
    named = (f"{user} ({length:,} activities)" for user, length in longest.take(_NAMED))
    context.private_notes.append(f"Set aside: {', '.join(named)}.")


class Mined(NamedTuple):
    """The motifs, and the intermediate results of finding them.

    `distinct` has each distinct day with its count, and `tallies` the totals over those days.
    `counts` has every candidate with its number of days. `frequent` has the candidates that are
    motifs at the lowest threshold of the sweep, and `motifs` those at the thresholds as set.
    """

    distinct: DataFrame
    tallies: days.Tallies
    counts: DataFrame
    frequent: pd.DataFrame
    motifs: pd.DataFrame


def mine(by_user: UserDays, context: Context) -> Mined:
    """Count the candidates in all users' days, and select the motifs."""
    settings = context.settings[MotifSettings]
    distinct = context.cache(days.distinct_days(by_user.rows))
    tallies = days.tally(distinct, len(by_user.activities))
    total = tallies.days_of_at_least(0)
    counts = context.cache(days.candidate_days(distinct))
    frequent = selection.with_enough_users(
        selection.frequent(counts, total, by_user.activities, settings),
        by_user.rows,
        min(settings.min_users, by_user.users),
    )
    motifs = _ranked(selection.passing(frequent, 1.0, total, settings))
    return Mined(distinct, tallies, counts, frequent, motifs)


def summarize(by_user: UserDays, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    days_by_user, activities = by_user.rows, by_user.activities
    spark, settings = days_by_user.sparkSession, context.settings[MotifSettings]
    distinct, tallies, counts, frequent, motifs = mine(by_user, context)
    total = tallies.days_of_at_least(0)
    candidates = each_batch(counts, udfs.describe_candidates, tables.CANDIDATES.ddl(), activities)
    frames = {tables.CANDIDATES.name: candidates}
    if motifs.empty:
        context.notes.insert(
            0,
            f"No candidate occurs on enough of the {total:,} days to be a motif "
            f"(motifs.min_days is {settings.min_days}, and motifs.min_users {settings.min_users}).",
        )
        return frames

    keys = motifs["candidate"].to_numpy()
    motifs["expected_days"] = expected_days(keys, tallies)
    motifs["lift"] = motifs["days"] / motifs["expected_days"]
    motifs["beyond_chance"] = beyond_chance(days_by_user, motifs, tallies, context)
    topologies, sweep = selection.coverage(distinct, frequent, tallies, settings)
    context.notes.insert(
        0,
        f"{total:,} person-days hold {counted(len(motifs), 'motif')} in "
        f"{counted(len(topologies), 'topology', 'topologies')}, of which "
        f"{counted(motifs['beyond_chance'].sum(), 'is', 'are')} beyond chance.",
    )
    found = {
        tables.MOTIFS: motifs,
        tables.TOPOLOGIES: topologies,
        tables.GROUPS: sweep[sweep["factor"] == 1],
        tables.SWEEP: sweep,
        tables.ROLES: ratios.roles(motifs),
        tables.DEMANDS: ratios.demands(motifs, settings.demands, activities),
        tables.BRIDGES: ratios.bridges(motifs),
        tables.ACTIVITY_KEY: activity_key(inputs["trajectories"], context.settings.seed),
    }
    frames[tables.USER_MOTIFS.name] = each_partition(
        days_by_user, udfs.user_motifs, tables.USER_MOTIFS.ddl(), motifs=keys
    )
    return frames | {table.name: local_frame(spark, rows, table) for table, rows in found.items()}


def _ranked(motifs: pd.DataFrame) -> pd.DataFrame:
    """Add motif_id, the motif in words, and `cor`, to motifs that come commonest first."""
    spellings = zip(motifs["shape"], motifs["activities"], strict=True)
    return motifs.assign(
        motif_id=np.arange(1, len(motifs) + 1),
        motif=[shape.spell(activities) for shape, activities in spellings],
        cor=motifs["days"] / motifs.groupby("topology")["days"].transform("sum"),
    )
