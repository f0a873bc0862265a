"""What the communities amount to: their shares, their times, and how PECs and RECs compare."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from habitus.engine.columns import mean
from habitus.jobs.encounters.distribution import with_their_people
from habitus.model.units import WEEK_HOURS


def with_measures(communities: DataFrame, period_hours: Column) -> DataFrame:
    size = F.size("members")
    return communities.withColumns(
        {
            "size": size,
            "density": F.size("edges") * 2.0 / size / (size - 1),
            "bound_hours": F.col("diameter") * period_hours,
        }
    )


def times_of_week(recs: DataFrame) -> DataFrame:
    """The `rec_times` table."""
    first_hour = F.weekday("period_start") * 24

    def hours(interval: Column) -> Column:
        return F.sequence(F.floor(interval["start_s"] / 3600), F.ceil(interval["end_s"] / 3600) - 1)

    lasting = F.filter("mask", lambda interval: interval["end_s"] > interval["start_s"])
    slots = F.transform(
        F.flatten(F.transform(lasting, hours)), lambda hour: (first_hour + hour) % WEEK_HOURS
    )
    by_slot = recs.select("members", F.explode(F.array_distinct(slots)).alias("slot"))
    return with_their_people(by_slot, "recs", "slot")


def both_kinds(pecs: DataFrame, recs: DataFrame) -> DataFrame:
    """All communities, with their `kind`."""
    return pecs.withColumn("kind", F.lit("pec")).unionByName(
        recs.withColumn("kind", F.lit("rec")), allowMissingColumns=True
    )


def overview(communities: DataFrame, users: int) -> DataFrame:
    """The `encounter_summary` table."""
    is_weekly = (F.col("kind") == "rec") | (F.col("period") * F.col("snapshot_hours") == WEEK_HOURS)
    both = communities.withColumn("compared", is_weekly).drop("edges", "mask")
    same_members = Window.partitionBy(F.xxhash64("members"), "size")
    in_both = F.min("kind").over(same_members) != F.max("kind").over(same_members)
    member = F.posexplode("members").alias("position", "user_id")
    # A row for each member, to count users in the same pass. The first stands for the community.
    rows = both.withColumn("in_both", in_both).select("*", member).drop("members")

    def per_community(value: Column) -> Column:
        return mean(F.when(F.col("position") == 0, value.cast("double")))

    within = F.when(
        F.col("bound_hours").isNotNull(),
        F.coalesce(F.col("broadcast_hours") <= F.col("bound_hours"), F.lit(False)),
    )
    return rows.groupBy("kind", "snapshot_hours").agg(
        F.count_if(F.col("position") == 0).alias("communities"),
        F.count_distinct("user_id").alias("users"),
        F.count_if((F.col("position") == 0) & F.col("beyond_chance")).alias("beyond_chance"),
        (F.count_distinct("user_id") / users).alias("user_share"),
        per_community(F.col("size")).alias("size"),
        per_community(F.col("density")).alias("density"),
        per_community(within).alias("within_bound_share"),
        per_community(F.when(F.col("compared"), F.col("in_both"))).alias("shared_share"),
    )
