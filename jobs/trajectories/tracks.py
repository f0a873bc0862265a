"""Recognises GPS fixes that were not declared as such. Analysed as visits, they would mislead."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.model.row_kinds import TRACK_ROWS_AN_HOUR, refuse_a_track
from habitus.model.units import HOUR_US


def require_no_track(visits: DataFrame, rows: int, option: str) -> None:
    """Raise an error if the `rows` rows of `visits` look like GPS fixes.

    `option` shows the user how to state their kind, as in `--rows {}`.
    """
    bare = visits.where(
        F.coalesce("location_id", "direction").isNull() & F.col("end_time").isNull()
    )
    hours = bare.groupBy("user_id", F.floor(F.unix_micros("time") / HOUR_US).alias("hour")).count()
    in_busy_hour = F.when(F.col("count") >= TRACK_ROWS_AN_HOUR, F.col("count"))
    unplaced, crowded = hours.agg(F.sum("count"), F.sum(in_busy_hour)).collect()[0]
    refuse_a_track(unplaced or 0, crowded or 0, rows, option)
