"""Gives a record with no scene the scene of the visit that its user was on."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from habitus.jobs.job import Context
from habitus.jobs.labels import with_labels
from habitus.keywords import load_keywords
from habitus.udfs.demand import OTHER
from habitus.units import MINUTE_US


def _visits(users: DataFrame, context: Context) -> DataFrame:
    """Each visit's user, start and `visit`: its end and its scene."""
    settings = context.settings.usage
    ends = F.coalesce("end_us", F.array_repeat(F.lit(None).cast("bigint"), "visits"))
    rows = users.withColumn("end_us", ends).select(
        "user_id",
        F.inline(
            F.transform(
                "place",
                lambda place, i: F.struct(
                    F.col("time_us")[i].alias("time_us"),
                    F.col("end_us")[i].alias("end_us"),
                    F.col("place_ids")[place].alias("place"),
                    F.col("place_categories")[place].alias("category"),
                    F.get("activities", F.col("activity")[i]).alias("activity"),
                ),
            )
        ),
    )
    scene = F.col(settings.visit_scene)
    if settings.visit_scene == "category":
        rows = with_labels(rows, "category", load_keywords("scenes"), "scene", context)
        scene = F.when(F.col("category").isNull(), F.col("place")).otherwise(
            F.coalesce("scene", F.lit(OTHER))
        )
    end_us = F.coalesce("end_us", F.col("time_us") + round(settings.visit_minutes * MINUTE_US))
    return rows.select(
        "user_id", "time_us", F.struct(end_us.alias("end_us"), scene.alias("scene")).alias("visit")
    )


def with_scenes(records: DataFrame, users: DataFrame, context: Context) -> DataFrame:
    """The visit is the last to begin by the record's time, if it has not ended."""
    both = records.withColumn("time_us", F.unix_micros("time")).unionByName(
        _visits(users, context), allowMissingColumns=True
    )
    so_far = (
        Window.partitionBy("user_id")
        .orderBy("time_us", F.asc_nulls_last("visit"))
        .rowsBetween(Window.unboundedPreceding, 0)
    )
    visit = F.last("visit", ignorenulls=True).over(so_far)
    joined = both.withColumn("current", visit).where(F.col("visit").isNull())
    scene = F.when(F.col("time_us") <= F.col("current.end_us"), F.col("current.scene"))
    found = context.cache(
        joined.withColumn("scene", F.coalesce("scene", scene)).select(records.columns)
    )
    share = found.agg(F.avg(F.col("scene").isNotNull().cast("int"))).collect()[0][0]
    context.notes.append(f"With their users' visits, {share:.0%} of the rows have a scene.")
    return found
