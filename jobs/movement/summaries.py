"""Turns the tallies, summed over all users, into the movement job's tables.

`totals` has the columns kind, first, second, key, amount and users. `Kind` says what they mean.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, union_of
from habitus.jobs.movement import tables
from habitus.jobs.movement.spec import MovementSettings
from habitus.model.selection import KINDS_OF_DAY
from habitus.udfs.movement.shapes import describe_shapes
from habitus.udfs.movement.tallies import EDGES, LOSSES, WHOLE, Kind

_MEASURES = {Kind.JUMP: "jump_m", Kind.WAIT: "wait_s", Kind.STAY: "stay_s", Kind.RADIUS: "radius_m"}


def of_kind(totals: DataFrame, kind: Kind, **names: str) -> DataFrame:
    """The tallies of one kind, with some columns renamed, as in `key="slot"`."""
    rows = totals.where(F.col("kind") == kind.value)
    return rows.toDF(*(names.get(name, name) for name in rows.columns))


def _at(values: list[object], position: Column) -> Column:
    """The value at a position from 0, or null beyond the last."""
    return F.get(F.array(*map(F.lit, values)), position.cast("int"))


def losses(totals: DataFrame) -> dict[str, int]:
    """How many taps, moves and trips are in no flow, by the reason's name in LOSSES."""
    return {LOSSES[row.key]: row.amount for row in of_kind(totals, Kind.LOST).collect()}


def flows(totals: DataFrame) -> DataFrame:
    return of_kind(totals, Kind.FLOW, first="origin", second="destination", amount="trips")


def flow_times(totals: DataFrame, settings: MovementSettings) -> DataFrame:
    rows = of_kind(totals, Kind.TIMED_FLOW, first="origin", second="destination", amount="trips")
    starts, key = settings.band_hours, F.col("key")
    return rows.withColumns(
        {
            "days": F.when(key < len(starts), KINDS_OF_DAY[0]).otherwise(KINDS_OF_DAY[1]),
            "from_hour": _at([*starts], key % len(starts)),
            "to_hour": _at([*starts[1:], starts[0] or 24], key % len(starts)),
        }
    )


def _distribution(totals: DataFrame, kind: Kind) -> DataFrame:
    """The rows of `movement_distribution` for one measure."""
    edges, step = EDGES[kind].tolist(), F.col("key")
    return of_kind(totals, kind, amount="count").withColumns(
        {"measure": F.lit(_MEASURES[kind]), "low": _at(edges, step), "high": _at(edges, step + 1)}
    )


def small_tables(totals: DataFrame) -> dict[str, DataFrame]:
    """The tables that need nothing but the tallies."""
    shapes = of_kind(totals, Kind.SHAPE, key="graph", amount="days")
    ranks, amount = of_kind(totals, Kind.RANK), F.col("amount")
    everyone = ranks.agg(F.max("users")).collect()[0][0] or 1
    return {
        tables.PLACE_HOURS.name: of_kind(
            totals, Kind.ARRIVALS, first="location_id", key="slot", amount="arrivals"
        ),
        tables.TRIP_HOURS.name: of_kind(totals, Kind.DEPARTURES, key="slot", amount="trips"),
        tables.VISIT_TIMES.name: of_kind(totals, Kind.VISITS, key="slot", amount="visits"),
        tables.DAY_SHAPES.name: each_batch(shapes, describe_shapes, tables.DAY_SHAPES.ddl()),
        tables.DISTRIBUTION.name: union_of(_distribution(totals, kind) for kind in _MEASURES),
        tables.RANKS.name: ranks.withColumns(
            {"rank": F.col("key") + 1, "share": F.round(amount / (float(WHOLE) * everyone), 8)}
        ),
        tables.EXPLORATION.name: of_kind(totals, Kind.SEEN, key="visits").withColumn(
            "places", amount / F.col("users")
        ),
    }
