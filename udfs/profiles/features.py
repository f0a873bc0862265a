"""Location graphs and their features for a batch of trajectories."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import DAY_US
from habitus.native.profiles import features as profiles
from habitus.native.shared import sphere
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import bounds_of, flat, local_us, nullable, numbers

if TYPE_CHECKING:
    from habitus.jobs.profiles.spec import ProfileSettings

FEATURES = (
    "degree_beta",
    "transition_beta",
    "median_distance_m",
    "decile9_distance_m",
    "journey_length",
    "hub_size",
)


def _features(
    users: pa.RecordBatch, visits: Ints, places: Ints, settings: ProfileSettings
) -> pa.RecordBatch:
    """The features of each user's first `visits` visits, which are to `places` distinct places.

    Users with too few visits or places are left out.
    """
    enough = (visits >= settings.min_visits) & (places >= settings.min_places)
    first = bounds_of(users["place"])[:-1]
    values = profiles.graph_features(
        flat(users["place"]),
        np.column_stack([first, first + visits])[enough].astype(np.int64),
        sphere.unit_vectors(flat(users["place_lat"]), flat(users["place_lon"])),
        bounds_of(users["place_lat"])[:-1][enough],
    )
    columns = {name: nullable(column) for name, column in zip(FEATURES, values.T, strict=True)}
    return pa.record_batch({"user_id": users["user_id"].filter(enough)} | columns)


def features(users: pa.RecordBatch, settings: ProfileSettings) -> pa.RecordBatch:
    """The `profile_features` table."""
    return _features(users, numbers(users["visits"]), numbers(users["locations"]), settings)


def early_features(users: pa.RecordBatch, settings: ProfileSettings) -> pa.RecordBatch:
    """The features of each user's first w weeks, with a column `weeks`.

    There is a row for each w in `settings.stability_weeks` and each user who was tracked that long
    and has enough visits and places by then.
    """
    bounds, place = bounds_of(users["place"]), flat(users["place"])
    first, last = (numbers(users[end].cast(pa.int32())) for end in ("first_day", "last_day"))
    day = local_us(users) // DAY_US - np.repeat(first, np.diff(bounds))
    parts, tracked_days = list[pa.RecordBatch](), last - first + 1
    for weeks in settings.stability_weeks:
        is_tracked = tracked_days >= 7 * weeks
        if parts and not is_tracked.any():  # Even an empty first part gives the result its columns.
            continue
        early = day < 7 * weeks
        visits = np.add.reduceat(early, bounds[:-1], dtype=np.int32) * is_tracked
        places = np.maximum.reduceat(place * early, bounds[:-1]) + 1
        found = _features(users, visits, places, settings)
        parts.append(found.append_column("weeks", pa.array(np.full(len(found), weeks, np.int32))))
    return pa.concat_batches(parts)


def edges(users: pa.RecordBatch) -> pa.RecordBatch:
    """The `location_graphs` table."""
    user, source, target, transitions = profiles.location_edges(
        flat(users["place"]), bounds_of(users["place"])
    ).T.copy()
    names, first = users["place_ids"].flatten(), bounds_of(users["place_ids"])[user]
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(user),
            "source": names.take(first + source),
            "target": names.take(first + target),
            "transitions": transitions,
        }
    )
