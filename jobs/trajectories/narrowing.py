"""The tables of the trajectories job for some of the days, without another shuffle."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.delta.types import arrow_schema
from habitus.engine.frames import each_batch
from habitus.jobs.trajectories.tables import HOURS, TRAJECTORIES
from habitus.model.selection import Selection
from habitus.pipeline.context import Frames
from habitus.udfs.trajectories.narrowing import on_days, visits_by_hour


def on_days_of(users: DataFrame, selection: Selection) -> DataFrame:
    """The trajectories of the visits that begin on the selection's days."""
    if not selection.cuts_days:
        return users
    return each_batch(users, on_days, TRAJECTORIES.ddl(), selection, arrow_schema(TRAJECTORIES))


def narrowed(tables: Frames, selection: Selection) -> dict[str, DataFrame]:
    users = tables[TRAJECTORIES.name]
    clocks = users.select("time_us", "utc_offset_s")
    hours = each_batch(clocks, visits_by_hour, HOURS.ddl(), selection)
    return {
        **tables,
        TRAJECTORIES.name: on_days_of(users, selection),
        HOURS.name: hours.groupBy("slot").agg(F.sum("rows").alias("rows")),
    }
