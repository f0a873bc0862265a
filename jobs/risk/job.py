"""Unicity: the share of people whom a few known points tell apart from everyone else.

A *point* is a place and a slot of time. Points are drawn at random for a sample of users, the
*targets*, and are looked for in all other users' trajectories in one pass.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of
from habitus.engine.frames import each_batch, each_large_batch, local_frame
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.risk.shares import unicity_of
from habitus.jobs.risk.spec import UNICITY, RiskSettings
from habitus.pipeline.context import Context, Frames
from habitus.udfs import risk as udfs

_NEEDED = ("user_id", "time_us", "utc_offset_s", "place", "place_ids", "place_lat", "place_lon")


def per_user(inputs: Frames, context: Context) -> udfs.Targets | None:
    """Sample the targets, and draw their known points. None if there are no users."""
    seed, most = context.settings.seed, context.settings[RiskSettings].sample_users
    users = inputs["trajectories"].withColumn("draw", hash_of(F.lit(seed), "user_id"))
    if not len(draws := users.select("draw").orderBy("draw").limit(most + 1).toArrow()["draw"]):
        return None
    if len(draws) > most:
        users = users.where(F.col("draw") < draws[most].as_py())
        context.notes.append(f"A seeded sample of {most:,} users was matched against everyone.")
    resolution = context.settings[MovementSettings].h3_resolution
    drawn = each_batch(users.select(*_NEEDED), udfs.drawn_points, udfs.DRAWN, resolution, seed)
    return udfs.Targets.of(drawn.toArrow())


def summarize(targets: udfs.Targets, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users = inputs["trajectories"].select(*_NEEDED)
    resolution = context.settings[MovementSettings].h3_resolution
    matches = each_large_batch(users, udfs.matches, udfs.MATCHES, targets, resolution)
    longest = matches.groupBy("row").agg(F.max("matched").alias("matched")).toArrow()
    shares = unicity_of(targets, longest).to_pandas()
    return {UNICITY.name: local_frame(users.sparkSession, shares, UNICITY)}
