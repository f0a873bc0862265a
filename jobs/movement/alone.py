"""The flows or the day shapes of trajectories, without the job's other tallies and tables."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_large_batch
from habitus.jobs.motifs.spec import MotifSettings
from habitus.jobs.movement.job import MOVE_COLUMNS
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.movement.tables import DAY_SHAPES
from habitus.jobs.movement.zones import area_rule
from habitus.model.settings import Settings
from habitus.udfs.movement import shapes, tallies


def flows(trajectories: DataFrame, settings: Settings) -> DataFrame:
    """The columns origin, destination, trips and users of `flows`, busiest first."""
    own = settings[MovementSettings]
    schema = "origin string, destination string, trips bigint, users bigint"
    counts = each_large_batch(
        trajectories.select(*MOVE_COLUMNS), tallies.flows, schema, own, area_rule(own)
    )
    return _added_up(counts, ["origin", "destination"], "trips")


def day_shapes(trajectories: DataFrame, settings: Settings) -> DataFrame:
    """The `day_shapes` table, commonest first."""
    rules = settings[MovementSettings], settings[MotifSettings].day_start_hour
    schema = "graph bigint, days bigint, users bigint"
    counts = each_large_batch(
        trajectories.select(*MOVE_COLUMNS), shapes.shape_counts, schema, *rules
    )
    totals = _added_up(counts, ["graph"], "days")
    return each_batch(totals, shapes.describe_shapes, DAY_SHAPES.ddl())


def _added_up(counts: DataFrame, keys: list[str], amount: str) -> DataFrame:
    sums = (F.sum(name).alias(name) for name in (amount, "users"))
    return counts.groupBy(keys).agg(*sums).orderBy(F.desc(amount), *keys)
