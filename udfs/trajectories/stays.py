"""From ordered rows to ordered visits at named places."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import HOUR_US, MINUTE_US
from habitus.native import trajectories as stays
from habitus.native.shared import sphere
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import encode, owners, user_keys
from habitus.udfs.trajectories.ordering import NO_END, Visits

if TYPE_CHECKING:
    from habitus.jobs.trajectories.spec import TrajectorySettings


# The id of a place that was clustered from one user's coordinates, and so is theirs alone.
OWN_PLACE = r"^place-\d+-[0-9a-f]{16}$"


def as_visits(rows: Visits, row_kind: str, settings: TrajectorySettings) -> tuple[Visits, int]:
    """The visits, and the number of passings. A row is one of `visits`, `scans` and `fixes`."""
    if row_kind == "fixes":
        rows = _stays(rows, settings)
    if "location_id" in rows.columns:
        rows = _with_places(rows, settings.place_radius_m)
    if row_kind != "scans":
        return rows, 0
    gap_us = round(settings.scan_gap_minutes * MINUTE_US)
    runs = _merged(
        rows, *stays.scan_runs(rows["time_us"], rows["location_id"], rows.bounds, gap_us)
    )
    duration_us = np.maximum(runs["end_us"], runs["time_us"]) - runs["time_us"]
    lasting = np.flatnonzero(duration_us >= settings.passing_minutes * MINUTE_US)
    return runs.take(lasting), len(duration_us) - len(lasting)


def _merged(rows: Visits, first: Ints, last: Ints) -> Visits:
    """Merge the rows from each `first` to `last` into one: the first, with the end of the last."""
    end_us = rows["end_us"][last] if "end_us" in rows.columns else np.full(len(last), NO_END)
    end_us = np.where(last > first, np.maximum(end_us, rows["time_us"][last]), end_us)
    return rows.take(first).with_columns(end_us=end_us)


def _stays(fixes: Visits, settings: TrajectorySettings) -> Visits:
    if (unlocated := np.isnan(fixes["lat"])).any():
        fixes = fixes.take(np.flatnonzero(~unlocated))
    points = sphere.unit_vectors(fixes["lat"], fixes["lon"])
    first, last = stays.stay_runs(
        fixes["time_us"],
        points,
        fixes.bounds,
        float(settings.stay_radius_m),
        round(settings.stay_minutes * MINUTE_US),
        round(settings.stay_gap_hours * HOUR_US),
    )
    lat, lon = sphere.degrees(sphere.centroids_of_runs(points, first, last + 1))
    unnamed = np.full(len(first), -1, np.int32)
    return _merged(fixes, first, last).with_columns(lat=lat, lon=lon, location_id=unnamed)


def _with_places(visits: Visits, radius_m: float) -> Visits:
    """Cluster each user's visits that have no place, and number them as they first appear."""
    unnamed = np.flatnonzero(visits["location_id"] < 0)
    if not len(unnamed):
        return visits
    lat, lon = visits["lat"][unnamed], visits["lon"][unnamed]
    bounds = np.searchsorted(unnamed, visits.bounds).astype(np.int32)
    first = stays.first_of_place(sphere.unit_vectors(lat, lon), bounds, float(radius_m))
    founders, cluster = np.unique(first, return_inverse=True)
    names = _own_place_ids(visits.user_ids, owners(bounds)[founders])
    given = visits.labels["location_id"].cast(pa.string())
    codes, labels = encode(pa.concat_arrays([given, names]))
    place = visits["location_id"].copy()
    place[unnamed] = codes[len(given) + cluster]
    labelled = replace(visits, labels=visits.labels | {"location_id": labels})
    return labelled.with_columns(location_id=place)


def _own_place_ids(user_ids: pa.Array, owner: Ints) -> pa.Array:
    """An id for each place, from its number and a digest of its owner. `owner` is sorted."""
    digests = pa.array([f"{key:016x}" for key in user_keys(user_ids, 0).tolist()])
    number = pa.array(1 + np.arange(len(owner)) - np.searchsorted(owner, owner))
    return pc.binary_join_element_wise("place", number.cast(pa.string()), digests.take(owner), "-")
