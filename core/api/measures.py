"""Per-user measures of any table. In memory they start no engine, and run the same UDF bodies."""

import warnings
from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from habitus.api import memory
from habitus.api.options import settings_for
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.predictability.tables import PREDICTABILITY
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.profiles.tables import FEATURE_TABLE
from habitus.jobs.registry import JOBS
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.regularity.tables import REGULARITY
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.periods import cut_periods
from habitus.model.schema import Table
from habitus.model.settings import Settings
from habitus.model.span import Span
from habitus.model.units import DAY_US, EPOCH
from habitus.udfs.predictability.entropy import entropies
from habitus.udfs.profiles.features import features
from habitus.udfs.regularity import chronologies
from habitus.udfs.shared.arrow import local_us
from habitus.udfs.trajectories.ordering import ordered
from habitus.udfs.trajectories.packing import batch_places, positions, sequences
from habitus.udfs.trajectories.stays import as_visits

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

ENTROPY_COLUMNS = PREDICTABILITY.names[: PREDICTABILITY.names.index("pi_lz") + 1]
_IRREGULARITY_COLUMNS = [name for name in REGULARITY.names if name != "category"]


def entropy(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    **settings: Any,
) -> Any:
    """Each user's three entropies in bits, and their three predictabilities.

    `table` is a pandas, polars, Arrow or Spark table of visits, in any order, and the result is of
    the same kind. `time` may be a timestamp or a number. Settings are those of `predictability`,
    such as `min_visits=20`, below which the LZ values are null.
    """
    names = {"user_id": user, "time": time, "location_id": location}
    chosen = settings_for("predictability", settings)
    if memory.library_of(table) == "pyspark":
        return _on_spark(
            table, names, None, chosen, PREDICTABILITY, ENTROPY_COLUMNS, order_only=True
        )
    users = pa.record_batch(sequences(ordered(memory.in_order_only(memory.to_arrow(table, names)))))
    return memory.like(
        memory.on_all_cores(entropies, users, chosen[PredictabilitySettings].min_visits), table
    )


def irregularity(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    timezone: str | None = None,
    **settings: Any,
) -> Any:
    """The irregularity of each user at each place in each period, beside that of random times.

    The local clock comes from a column `utc_offset_s`, from `timezone`, or from the times' own
    zone; times with no zone are local already. Settings are those of `regularity`, such as
    `window_days=1`.
    """
    names = {"user_id": user, "time": time, "location_id": location}
    if "utc_offset_s" in memory.column_names(table):
        names["utc_offset_s"] = "utc_offset_s"
    chosen = settings_for("regularity", settings)
    if memory.library_of(table) == "pyspark":
        return _on_spark(table, names, timezone, chosen, REGULARITY, _IRREGULARITY_COLUMNS)
    users = pa.record_batch(
        sequences(ordered(memory.with_local_clock(memory.to_arrow(table, names), timezone)))
    )
    clock = local_us(users)
    ends = (clock.min(), clock.max()) if len(clock) else (0, 0)
    first, last = (EPOCH + timedelta(int(end // DAY_US)) for end in ends)
    periods = cut_periods(first, last, chosen[RegularitySettings])
    if len(clock) and not periods.count:
        warnings.warn(periods.describe(first, last), stacklevel=2)
    return memory.like(
        memory.on_all_cores(
            chronologies, users, periods, chosen[RegularitySettings].min_window_visits
        ),
        table,
    )


def graph_features(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    **settings: Any,
) -> Any:
    """The six features of the location graph of each user with enough visits and places.

    Without coordinates the two distances are null; without place ids, places are each user's
    clusters of coordinates. Settings are those of `profiles`.
    """
    names, present = {"user_id": user, "time": time}, memory.column_names(table)
    if (lat, lon) != ("lat", "lon") or {lat, lon} <= set(present):
        names |= {"lat": lat, "lon": lon}
    if location != "location_id" or location in present or "lat" not in names:
        names["location_id"] = location
    chosen = settings_for("profiles", settings)
    if memory.library_of(table) == "pyspark":
        return _on_spark(
            table, names, None, chosen, FEATURE_TABLE, FEATURE_TABLE.names, order_only=True
        )
    rows = memory.in_order_only(memory.to_arrow(table, names))
    for name, kind in ("location_id", pa.string()), ("lat", pa.float64()), ("lon", pa.float64()):
        if name not in names:
            rows = rows.append_column(name, pa.nulls(len(rows), kind))
    visits = as_visits(ordered(rows), "visits", chosen[TrajectorySettings])
    columns = sequences(visits)
    users = pa.record_batch(columns | positions(visits, *batch_places(visits, columns)))
    return memory.like(memory.on_all_cores(features, users, chosen[ProfileSettings]), table)


def _on_spark(
    table: "DataFrame",
    names: Mapping[str, str],
    timezone: str | None,
    settings: Settings,
    result: Table,
    columns: list[str],
    *,
    order_only: bool = False,
) -> "DataFrame":
    """These columns of the per-user step of the job that writes `result`.

    Ids have the types that they came in.
    """
    from pyspark.sql import functions as F

    from habitus.api.analyses import fed_from
    from habitus.api.frames import renamed
    from habitus.engine.frames import empty_frame
    from habitus.pipeline.context import Context

    visits, context = renamed(table, names), Context(settings)
    kinds = dict(visits.dtypes)
    if order_only:
        visits = visits.withColumn("utc_offset_s", F.lit(0))
        if kinds["time"] in ("tinyint", "smallint", "int", "bigint"):
            visits = visits.withColumn("time", F.timestamp_micros("time"))
        elif kinds["time"] in ("float", "double", "date"):
            visits = visits.withColumn("time", F.col("time").cast("timestamp"))
    job = JOBS.writer_of[result.name]
    with fed_from({"visits": visits}, context, timezone, Span(), reused=False) as feed:
        found = job.per_user(feed.inputs(job), context)
    scores: DataFrame = empty_frame(table.sparkSession, result) if found is None else found
    scores = scores.select(columns)
    ids: dict[str, Any] = {
        name: F.col(name).cast(kinds[name])
        for name in ("user_id", "location_id")
        if name in scores.columns
    }
    return scores.withColumns(ids)
