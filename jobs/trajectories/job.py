"""The one shuffle: all of a user's rows meet in a partition, and leave it as one row."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.frames import each_partition, spread
from habitus.jobs.job import Context, Frames
from habitus.jobs.trajectories.tables import TRAJECTORIES
from habitus.udfs.trajectories import pack_partition


def run(inputs: Frames, context: Context) -> dict[str, DataFrame]:
    rows = inputs["visits"].select(
        "user_id",
        F.unix_micros("time").alias("time_us"),
        F.unix_micros("end_time").alias("end_us"),
        "utc_offset_s",
        "location_id",
        "category",
        "activity",
        "lat",
        "lon",
    )
    packed = each_partition(
        spread(rows, "user_id"),
        pack_partition,
        TRAJECTORIES.ddl(),
        meaning=context.memory.get("rows", "visits"),
        settings=context.settings.trajectories,
        names=TRAJECTORIES.names,
    )
    return {TRAJECTORIES.name: packed}
