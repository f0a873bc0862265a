"""Per-user measures of a table of visits.

A table in memory needs no engine: the jobs' UDF bodies are called on it directly.
"""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa

from habitus.api.options import settings_for
from habitus.api.packing import each_visits, given_as, with_positions
from habitus.api.pieces import on_all_cores
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.predictability.tables import PREDICTABILITY
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.profiles.tables import FEATURE_TABLE
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.regularity.tables import REGULARITY
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.periods import cut_periods
from habitus.model.units import DAY_US
from habitus.udfs.predictability.entropy import entropies, histories, with_shuffled
from habitus.udfs.profiles.features import features
from habitus.udfs.regularity import chronologies
from habitus.udfs.shared.arrow import local_us
from habitus.udfs.shared.strays import bulk_of
from habitus.udfs.trajectories.ordering import Visits
from habitus.udfs.trajectories.packing import sequences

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
    that holds those and does not say so. `pi_lz_shuffled` is the Lempel-Ziv predictability of the
    same visits in random order; `shuffled=False` saves time by leaving it out. Settings are those
    of `predictability`, such as `min_visits=20`, below which the Lempel-Ziv values are null.
    """
    given = given_as(table, {"user_id": user, "time": time, "location_id": location}, rows)
    chosen = settings_for("predictability", settings)
    if given.is_spark:
        columns = [*ENTROPY_COLUMNS, *["pi_lz_shuffled"] * shuffled]
        return given.on_spark(None, chosen, PREDICTABILITY, columns, order_only=True)
    own = chosen[PredictabilitySettings]

    def scores(visits: Visits) -> pa.RecordBatch:
        users = histories(pa.record_batch(sequences(visits)), own, given.row_kind or "visits")
        if shuffled:
            return with_shuffled(users, own.min_visits, chosen.seed)
        return entropies(users, own.min_visits)

    return given.like(each_visits(given, chosen, scores))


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
        return given.on_spark(timezone, chosen, REGULARITY, _IRREGULARITY_COLUMNS)
    packed = each_visits(given, chosen, sequences, on_clock=True, timezone=timezone)
    pieces = list(map(pa.record_batch, packed))
    day = np.concatenate([local_us(users) // DAY_US for users in pieces])
    is_empty, day = not len(day), day if len(day) else np.zeros(1, np.int64)
    visits = np.bincount(day - day.min())
    days = np.flatnonzero(visits)
    first, last = bulk_of(day.min() + days, visits[days], chosen[TrajectorySettings]).dates
    periods = cut_periods(first, last, chosen[RegularitySettings])
    if not (is_empty or periods.count):
        warnings.warn(periods.describe(first, last), stacklevel=2)
    least = chosen[RegularitySettings].min_window_visits
    return given.like(on_all_cores(lambda users: chronologies(users, periods, least), pieces))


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
        return given.on_spark(None, chosen, FEATURE_TABLE, FEATURE_TABLE.names, order_only=True)
    own = chosen[ProfileSettings]
    return given.like(
        each_visits(given, chosen, lambda visits: features(with_positions(visits), own))
    )
