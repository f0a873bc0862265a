"""Per-user measures of any table. In memory they start no engine, and run the same UDF bodies."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from habitus.api import memory
from habitus.api.options import settings_for
from habitus.api.packing import Given, given_as, visits_of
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
from habitus.model.units import DAY_US
from habitus.udfs.predictability.entropy import entropies, histories, with_shuffled
from habitus.udfs.profiles.features import features
from habitus.udfs.regularity import chronologies
from habitus.udfs.shared.arrow import local_us
from habitus.udfs.shared.strays import bulk_of
from habitus.udfs.trajectories.packing import batch_places, positions, sequences

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

ENTROPY_COLUMNS = PREDICTABILITY.names[: PREDICTABILITY.names.index("pi_lz") + 1]
_IRREGULARITY_COLUMNS = [name for name in REGULARITY.names if name != "category"]


def entropy(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    rows: str | None = None,
    shuffled: bool = True,
    **settings: Any,
) -> Any:
    """Each user's three entropies in bits, their three predictabilities, and `pi_lz_shuffled`.

    `table` is a pandas, polars, Arrow or Spark table of visits, in any order, and the result is of
    the same kind. `time` may be a timestamp or a number. `rows` is "scans" or "fixes" for a table
    that holds those and does not say so. `shuffled=False` leaves out the last column, and its time.
    Settings are those of `predictability`, such as `min_visits=20`, below which the LZ values are
    null.
    """
    given = given_as(table, {"user_id": user, "time": time, "location_id": location}, rows)
    chosen = settings_for("predictability", settings)
    if given.is_spark:
        columns = [*ENTROPY_COLUMNS, *["pi_lz_shuffled"] * shuffled]
        return _on_spark(given, None, chosen, PREDICTABILITY, columns, order_only=True)
    own = chosen[PredictabilitySettings]
    users = pa.record_batch(sequences(visits_of(given, chosen)))
    users = histories(users, own, given.row_kind or "visits")
    scores = (
        memory.on_all_cores(with_shuffled, users, own.min_visits, chosen.seed)
        if shuffled
        else memory.on_all_cores(entropies, users, own.min_visits)
    )
    return memory.like(scores, table)


def irregularity(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """The irregularity of each user at each place in each period, beside that of random times.

    The local clock comes from a column `utc_offset_s`, from `timezone`, or from the times' own
    zone; times with no zone are local already. `rows` is as for `entropy`. Settings are those of
    `regularity`, such as `window_days=1`.
    """
    names = {"user_id": user, "time": time, "location_id": location}
    given, chosen = (
        given_as(table, names, rows, "utc_offset_s"),
        settings_for("regularity", settings),
    )
    if given.is_spark:
        return _on_spark(given, timezone, chosen, REGULARITY, _IRREGULARITY_COLUMNS)
    users = pa.record_batch(sequences(visits_of(given, chosen, on_clock=True, timezone=timezone)))
    day = local_us(users) // DAY_US if len(users) else np.zeros(1, np.int64)
    visits = np.bincount(day - day.min())
    days = np.flatnonzero(visits)
    first, last = bulk_of(day.min() + days, visits[days], chosen[TrajectorySettings]).dates
    periods = cut_periods(first, last, chosen[RegularitySettings])
    if len(users) and not periods.count:
        warnings.warn(periods.describe(first, last), stacklevel=2)
    least = chosen[RegularitySettings].min_window_visits
    return memory.like(memory.on_all_cores(chronologies, users, periods, least), table)


def graph_features(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    lat: str = "lat",
    lon: str = "lon",
    *,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """The six features of the location graph of each user with enough visits and places.

    Without coordinates the two distances are null; without place ids, places are each user's
    clusters of coordinates. `rows` is as for `entropy`. Settings are those of `profiles`.
    """
    names = {"user_id": user, "time": time, "location_id": location, "lat": lat, "lon": lon}
    given, chosen = given_as(table, names, rows, "lat"), settings_for("profiles", settings)
    if given.is_spark:
        return _on_spark(given, None, chosen, FEATURE_TABLE, FEATURE_TABLE.names, order_only=True)
    visits = visits_of(given, chosen)
    if "lat" not in visits.columns:
        nowhere = np.full(visits.bounds[-1], np.nan)
        visits = visits.with_columns(lat=nowhere, lon=nowhere)
    columns = sequences(visits)
    users = pa.record_batch(columns | positions(visits, *batch_places(visits, columns)))
    return memory.like(memory.on_all_cores(features, users, chosen[ProfileSettings]), table)


def _on_spark(
    given: Given,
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
    from habitus.jobs.regularity.job import Scored
    from habitus.pipeline.context import Context

    visits = renamed(given.table, given.names)
    kinds, row_kind = dict(visits.dtypes), given.row_kind
    if not kinds["time"].startswith(("timestamp", "date")):
        row_kind = row_kind or "visits"  # Numbers do not say how dense the rows are.
    context = Context(settings, {"rows": row_kind} if row_kind else {})
    if order_only:
        visits = visits.withColumn("utc_offset_s", F.lit(0))
    if order_only and not given.is_timed:
        if kinds["time"] in ("tinyint", "smallint", "int", "bigint"):
            visits = visits.withColumn("time", F.timestamp_micros("time"))
        elif kinds["time"] in ("float", "double", "date"):
            visits = visits.withColumn("time", F.col("time").cast("timestamp"))
    job = JOBS.writer_of[result.name]
    with fed_from({"visits": visits}, context, timezone, reused=False) as feed:
        found = job.per_user(feed.inputs(job), context)
    if found is None:
        found = empty_frame(visits.sparkSession, result)
    scores: DataFrame = found.rows if isinstance(found, Scored) else found
    scores = scores.select(columns)
    if "location_id" in scores.columns and "lat" in kinds and not _all_placed(visits, given):
        kinds.pop("location_id", None)  # Places that are made of coordinates have ids of text.
    ids: dict[str, Any] = {
        name: F.col(name).cast(kinds[name])
        for name in ("user_id", "location_id")
        if name in scores.columns and name in kinds
    }
    return scores.withColumns(ids)


def _all_placed(visits: "DataFrame", given: Given) -> bool:
    has_ids = "location_id" in visits.columns and given.row_kind != "fixes"
    return has_ids and visits.where("location_id IS NULL").isEmpty()
