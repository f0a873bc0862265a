"""From trajectories to day sequences, and the totals that describe them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition, spread
from habitus.jobs.motifs.spec import MotifSettings
from habitus.jobs.movement.spec import MovementSettings
from habitus.model.errors import HabitusError
from habitus.native.motifs.candidates import MAX_ACTIVITIES
from habitus.native.shared.jit import Ints
from habitus.pipeline.context import Context
from habitus.udfs.motifs import counting as udfs
from habitus.udfs.movement.roles import WITH_ROLES, with_roles
from habitus.udfs.trajectories.stays import OWN_PLACE


@dataclass(frozen=True)
class Tallies:
    """Totals over all days, small enough to hold on the driver.

    `lengths[n]` counts the days of n activities, and `first_activities[a]` the days that begin with
    activity a. In `transitions`, the column `days` counts the steps from activity `first` to
    activity `second`.
    """

    lengths: Ints
    first_activities: Ints
    transitions: pd.DataFrame

    def days_of_at_least(self, length: int) -> int:
        return int(self.lengths[length:].sum())


def list_activities(users: DataFrame) -> list[str]:
    """All activities in order of name; a position here is an activity's code."""
    distinct = users.select(F.explode("activities")).distinct().limit(MAX_ACTIVITIES + 1)
    activities = sorted(name for (name,) in distinct.collect())
    if len(activities) > MAX_ACTIVITIES:
        raise HabitusError(
            f"Motifs take at most {MAX_ACTIVITIES:,} activities; ingest the column as `category` "
            "with a --taxonomy that groups its values."
        )
    return activities


def rare_places(users: DataFrame, min_place_visits: int) -> DataFrame:
    """The ids of the places with too few visits in the whole table."""
    visits = users.select(F.inline(F.arrays_zip("place_ids", "place_visits")).alias("id", "visits"))
    totals = visits.groupBy("id").agg(F.sum("visits").alias("visits"))
    return totals.where(F.col("visits") < min_place_visits).select("id")


def with_rare_places(users: DataFrame, rare: DataFrame) -> DataFrame:
    """Add the column `rare_places`: the positions of `rare` among each user's places."""
    nothing = F.array().cast("array<int>")
    if rare.isEmpty():
        return users.withColumn("rare_places", nothing)
    places = users.select("user_id", F.posexplode("place_ids").alias("position", "id"))
    own = (
        places.join(rare, "id", "left_semi")
        .groupBy("user_id")
        .agg(F.collect_list("position").alias("rare"))
    )
    return users.join(own, "user_id", "left").withColumn("rare_places", F.coalesce("rare", nothing))


def with_made_activities(users: DataFrame, rare: DataFrame, context: Context) -> DataFrame:
    """For data with no activities: label each visit Home, Work or Other, and add `rare_places`.

    A place that was derived from one user's coordinates can have only that user's visits, so it is
    never treated as rare.
    """
    marked = with_rare_places(users, context.cache(rare.where(~F.col("id").rlike(OWN_PLACE))))
    needed = marked.select(
        *("user_id", "time_us", "end_us", "utc_offset_s", "direction"),
        *("place", "place_ids", "rare_places"),
    )
    rules = context.settings[MovementSettings], context.settings[MotifSettings].day_start_hour
    return each_batch(needed, with_roles, WITH_ROLES, *rules)


def user_days(marked: DataFrame, activities: list[str], settings: MotifSettings) -> DataFrame:
    """Each user's day sequences, without their visits to their `rare_places`."""
    needed = marked.select(
        "user_id", "time_us", "utc_offset_s", "activity", "activities", "place", "rare_places"
    )
    return each_batch(needed, udfs.user_days, udfs.USER_DAYS, activities, settings)


def distinct_days(days_by_user: DataFrame) -> DataFrame:
    """Each distinct day, with the number of times that it occurred."""
    counts = each_batch(days_by_user.drop("user_id"), udfs.count_days, udfs.DAYS)
    return spread(counts, "sequence").groupBy("sequence").agg(F.sum("days").alias("days"))


def candidate_days(days: DataFrame) -> DataFrame:
    """Each candidate, with the number of days that hold it."""
    parts = each_partition(days, udfs.count_candidates, udfs.CANDIDATES)
    return parts.groupBy("candidate").agg(F.sum("days").alias("days"))


def tally(days: DataFrame, activities: int) -> Tallies:
    """Total the rows of `distinct_days`. `activities` is the number of activities."""
    parts = each_batch(days, udfs.tally_days, udfs.TALLIES)
    totals = parts.groupBy("tally", "first", "second").agg(F.sum("days").alias("days"))
    rows = totals.toArrow().to_pandas().sort_values(["tally", "first", "second"])

    def counts(kind: int, size: int) -> Ints:
        own = rows[rows["tally"] == kind]
        return np.bincount(own["first"], own["days"], size).astype(np.int64)

    transitions = rows[rows["tally"] == udfs.TRANSITION]
    return Tallies(counts(udfs.LENGTH, 1), counts(udfs.FIRST_ACTIVITY, activities), transitions)
