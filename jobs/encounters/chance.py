"""Whether groups meet at fixed intervals, and at the same time of week, more than by chance."""

from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.special import betainc

from habitus.jobs.shared.statistics import adjusted, share_of
from habitus.model.findings import LEVEL, Evidence
from habitus.pipeline.context import Context

PERIODIC, REGULAR = "encounters.periodic", "encounters.regular"
_SHARE_THAT_MATTERS, _RATIO_THAT_MATTERS = 0.01, 1.5
# The pairs' p-values are rounded up to 20 values a decade, so that few counts reach the driver.
_RUNGS_PER_DECADE, _DECADES = 20, 20


class Discoveries(NamedTuple):
    """The outcome of testing all pairs at once.

    `level` is the largest p-value of a pair that still counts as beyond chance, or -1. `p_value` is
    the smallest one after adjusting for the number of pairs.
    """

    level: float
    p_value: float


def discoveries(pairs: DataFrame) -> Discoveries:
    """Control the false discoveries among all the pairs that meet often enough to be tested."""
    tests = pairs.select(F.explode("p_values").alias("p")).dropna()
    rung = F.ceil(F.log10(F.greatest("p", F.lit(10.0**-_DECADES))) * _RUNGS_PER_DECADE)
    counts = tests.groupBy(rung.alias("rung")).count().toArrow()
    p_values = 10.0 ** (counts["rung"].to_numpy() / _RUNGS_PER_DECADE)
    fair = adjusted(p_values, counts["count"].to_numpy())
    return Discoveries(float(p_values[fair <= LEVEL].max(initial=-1)), fair.min(initial=1))


def weigh_periodic(
    pecs: DataFrame | None, found: Discoveries, users: int, context: Context
) -> None:
    """Record as evidence the share of all users who are in a PEC that is beyond chance."""
    members, size = 0, 1.0
    if pecs is not None and found.level > 0:
        marked = pecs.where("beyond_chance").select(F.explode("members").alias("user"), "size")
        smallest = marked.groupBy("user").agg(F.min("size").alias("size"))
        members, size = smallest.agg(F.count("*"), F.avg("size")).collect()[0]
    context.evidence[PERIODIC] = Evidence(
        # A group's members are not independent, so the interval counts groups, not users.
        *share_of(members / users, users / (size or 1)),
        chance=0,
        people=users,
        p_value=found.p_value,
        matters=members / users >= _SHARE_THAT_MATTERS,
    )


def weigh_regular(pairs: DataFrame, recs: DataFrame | None, redraws: int, context: Context) -> None:
    """Test whether pairs who meet every week keep to a time more often than by chance.

    The evidence is the share of such a pair's periods in which it is regular. Chance is the same
    share with its meetings drawn anew, `redraws` times.
    """
    weekly = pairs.where(F.col("weekly") > 0)
    totals = F.count("*"), *map(F.sum, ("weekly", "regular", "by_chance"))
    tested, periods, regular, by_chance = weekly.agg(*totals).collect()[0]
    if not tested:
        return
    users = weekly.select(F.explode(F.array("user_a", "user_b"))).distinct().count()
    # The pairs of one meeting are regular together, and so count as one.
    together, edges = 1.0, F.size("edges").cast("bigint")
    if recs is not None and regular:
        together = min(recs.agg(F.sum(edges * edges) / F.sum(edges)).collect()[0][0], regular)
    # With no regularity, each regular pair is as likely to come from any one of the draws.
    p_value = betainc(regular / together, by_chance / together + 1, 1 / (redraws + 1))
    context.evidence[REGULAR] = Evidence(
        *share_of(regular / periods, min(tested / together, users)),
        chance=by_chance / redraws / periods,
        people=users,
        p_value=float(p_value) if regular else 1,
        matters=regular >= _RATIO_THAT_MATTERS * by_chance / redraws,
    )
