"""Groups of different people: by an attribute, a flag or their profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.jobs.compare.spec import CompareSettings
from habitus.jobs.quality.tables import FLAGS
from habitus.model.errors import HabitusError
from habitus.model.inputs import USERS
from habitus.model.settings import MIN_PEOPLE
from habitus.pipeline.choosing import USER_QUALITY, people
from habitus.pipeline.context import Context, Frames

PROFILE = "profile"


@dataclass(frozen=True)
class Grouping:
    """People divided into groups by the attribute, flag or profile that `by` names.

    `members` has the columns user_id and group. `names` lists the groups, the largest first.
    """

    by: str
    members: DataFrame
    names: Sequence[str]

    def equal_visits(self, users: DataFrame, least: int) -> DataFrame | None:
        """Add a column `wanted`: the number of visits to cut every user's trajectory down to.

        It is the lowest first quartile of any group's visit counts, among users with at least
        `least` visits. Groups with under MIN_PEOPLE such users are ignored, unless all are that
        small. Users with fewer than `wanted` visits are dropped. None if no member has `least`.
        """
        long_enough = users.select("user_id", "visits").where(F.col("visits") >= least)
        quartiles = (
            long_enough.join(self.members, "user_id")
            .groupBy("group")
            .agg(F.count("*").alias("users"), F.percentile("visits", 0.25).alias("visits"))
            .collect()
        )
        large = [row for row in quartiles if row.users >= MIN_PEOPLE] or quartiles
        if not (wanted := int(min((row.visits for row in large), default=0))):
            return None
        return users.where(F.col("visits") >= wanted).withColumn("wanted", F.lit(wanted))


def grouping(by: str, inputs: Frames, context: Context) -> Grouping:
    """Group the users by their value of `by`. Users with no value are left out."""
    settings = context.settings[CompareSettings]
    everyone = people(inputs[USER_QUALITY], inputs.get(USERS.name))
    if by == PROFILE and "profiles" in inputs:
        everyone = everyone.join(inputs["profiles"].select("user_id", PROFILE), "user_id", "left")
    elif by == PROFILE:
        raise HabitusError("Profiles need visits; run `habitus ingest visits` first.")
    if by not in everyone.columns or by in ("user_id", "flags"):
        attributes = inputs[USERS.name].columns[1:] if USERS.name in inputs else []
        choices = [*attributes, *(flag.name for flag in FLAGS), PROFILE, "weekend"]
        raise HabitusError(
            f"--by cannot be {by!r}; give {', '.join(choices)}, or a date such as 2024-01-31"
            f"{'' if attributes else '. `habitus ingest users` adds attributes'}."
        )
    values = context.cache(everyone.select("user_id", F.col(by).alias("value")))
    context.left_out(values.where(F.col("value").isNull()).count(), f"with no {by}")
    members = values.dropna().select("user_id", _labels(values, settings).alias("group"))
    counts = members.groupBy("group").count().orderBy(F.desc("count"), "group")
    names = [name for name, _ in counts.take(settings.max_groups + 1)]
    if len(names) > settings.max_groups:
        raise HabitusError(
            f"{by} has more than {settings.max_groups} values (compare.max_groups); compare by an "
            "attribute with fewer, or choose some with --where."
        )
    if len(names) < 2:
        having = f"All who have a {by} have the same" if names else f"No user with data has a {by}"
        hint = (
            "" if names or by == PROFILE else "; check that the ids in users are those of the data"
        )
        raise HabitusError(f"{having}, so there are no groups to compare{hint}.")
    return Grouping(by, members, names)


def _labels(values: DataFrame, settings: CompareSettings) -> Column:
    """Each user's group name: their value as text, or its quartile range for a varied number.

    A number is cut at its quartiles when it has more than `max_values` distinct values.
    """
    value = F.col("value")
    if dict(values.dtypes)["value"] not in ("int", "bigint", "double"):
        return value.cast("string")
    quartiles = (F.percentile("value", share) for share in (0.25, 0.5, 0.75))
    distinct, most, *cuts = values.agg(
        F.count_distinct("value"), F.max("value"), *quartiles
    ).collect()[0]
    if distinct <= settings.max_values:
        return F.regexp_replace(value.cast("string"), r"\.0$", "")
    # If all the quartiles are the largest value, those who have it are set against the rest.
    cuts = sorted({cut for cut in cuts if cut < most}) or [
        values.where(value < most).agg(F.max(value)).collect()[0][0]
    ]
    label = F.when(value <= cuts[0], f"up to {cuts[0]:.10g}")
    for low, high in pairwise(cuts):
        label = label.when(value <= high, f"over {low:.10g} to {high:.10g}")
    return label.otherwise(f"over {cuts[-1]:.10g}")
