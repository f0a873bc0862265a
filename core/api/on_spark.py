"""Computes a measure of a Spark DataFrame by running only the part of a job that it needs."""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.api.analyses import fed_from
from habitus.api.crossing import PLACE_COLUMNS
from habitus.api.frames import renamed
from habitus.api.packing import Given
from habitus.engine.frames import empty_frame, with_columns
from habitus.jobs.forecast.tables import NEXT_PLACES
from habitus.jobs.movement import alone
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.movement.tables import DAY_SHAPES, FLOWS
from habitus.jobs.registry import JOBS
from habitus.jobs.regularity.job import Scored
from habitus.jobs.trajectories.tables import TRAJECTORIES
from habitus.model.row_kinds import REMEMBERED_KIND
from habitus.model.schema import Table
from habitus.model.settings import Settings
from habitus.pipeline.context import Context

# The summaries that can be computed without the rest of their job.
_SHORTCUTS = {FLOWS.name: alone.flows, DAY_SHAPES.name: alone.day_shapes}


def on_spark(
    given: Given,
    timezone: str | None,
    settings: Settings,
    result: Table,
    columns: list[str],
    *,
    order_only: bool = False,
) -> DataFrame:
    """Compute these `columns` of `result`, which is a view, a summary or a job's per-user table.

    `order_only` says that the measure needs no local clock. The ids of users and places are cast
    back to the caller's types.
    """
    visits = renamed(given.table, {ours: theirs for ours, theirs in given.names.items() if theirs})
    kinds, row_kind = dict(visits.dtypes), given.row_kind
    if not kinds["time"].startswith(("timestamp", "date")):
        row_kind = row_kind or "visits"  # Times with no unit cannot be tested for a GPS track.
    context = Context(settings, {REMEMBERED_KIND: row_kind} if row_kind else {})
    if order_only:
        visits = visits.withColumn("utc_offset_s", F.lit(0))
    if order_only and not given.is_timed:
        if kinds["time"] in ("tinyint", "smallint", "int", "bigint"):
            visits = visits.withColumn("time", F.timestamp_micros("time"))
        elif kinds["time"] in ("float", "double", "date"):
            visits = visits.withColumn("time", F.col("time").cast("timestamp"))
    job = JOBS[str(JOBS.catalog.job_of(result.name))]
    shortcut = _SHORTCUTS.get(result.name)
    is_summary = not shortcut and (not result.people.named_in or result is NEXT_PLACES)
    with fed_from({"visits": visits}, context, timezone, reused=is_summary) as feed:
        if shortcut:
            found = shortcut(feed.table(TRAJECTORIES.name), settings)
        elif result in job.views:
            found = job.viewed(feed.inputs(job), context)[result.name]
        elif is_summary or job.is_foundation:
            found = feed.results(job, context)[result.name]
        else:
            found = job.per_user(feed.inputs(job), context)
    if found is None:
        found = empty_frame(visits.sparkSession, result)
    scores: DataFrame = (found.rows if isinstance(found, Scored) else found).select(columns)
    types = {"user_id": kinds["user_id"]}
    # Zones, cells and places that are made of coordinates have ids of text.
    movement = settings[MovementSettings]
    is_by_area = result is FLOWS and (movement.zones or movement.by_cell)
    has_places = set(PLACE_COLUMNS) & set(columns) and not is_by_area
    if has_places and ("lat" not in kinds or _all_placed(visits, given)):
        types |= dict.fromkeys(PLACE_COLUMNS, kinds["location_id"])
    ids: dict[str, Any] = {name: F.col(name).cast(types[name]) for name in types if name in columns}
    return with_columns(scores, ids)


def _all_placed(visits: DataFrame, given: Given) -> bool:
    """Whether every row keeps the caller's place id, so no place is made from coordinates."""
    has_ids = "location_id" in visits.columns and given.row_kind != "fixes"
    return has_ids and visits.where("location_id IS NULL").isEmpty()
