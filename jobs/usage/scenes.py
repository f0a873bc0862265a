"""Gives a record with no scene the scene of the visit that its user was on."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, union_of
from habitus.jobs.shared.labels import with_labels
from habitus.jobs.usage.spec import UsageSettings
from habitus.model.keywords import load_keywords
from habitus.model.units import MINUTE_US
from habitus.pipeline.context import Context
from habitus.udfs.trajectories.unpacking import UNPACKED, unpacked
from habitus.udfs.usage.demand import OTHER


def _visits(users: DataFrame, context: Context) -> DataFrame:
    """Each visit's user, start and `visit`: its end and its scene."""
    settings = context.settings[UsageSettings]
    needed = "time_us", "end_us", "place", "place_ids", "place_categories", "activity", "activities"
    rows = each_batch(users.select("user_id", *needed), unpacked, UNPACKED)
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
    """Fill in each missing scene from the user's latest visit by then, unless that has ended."""
    no_visit = F.lit(None).cast("struct<end_us:bigint,scene:string>")
    both = union_of(
        [
            records.withColumns({"time_us": F.unix_micros("time"), "visit": no_visit}),
            _visits(users, context),
        ]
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
