"""The features of each user's odd weeks and of their even weeks, which are their two halves.

Only weeks in which the user has a visit are numbered.
"""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import DAY_US, FIRST_MONDAY_US
from habitus.native.profiles.features import FEATURES, graph_features
from habitus.native.shared import sphere
from habitus.native.shared.arrays import order_within, renumber
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import bounds_of, encode, flat, local_us, owners, shared_codes

if TYPE_CHECKING:
    from habitus.jobs.profiles.spec import ProfileSettings


def week_numbers(users: pa.RecordBatch) -> Ints:
    """Each visit's week among those in which its user has visits, from 0."""
    bounds, week = bounds_of(users["place"]), (local_us(users) - FIRST_MONDAY_US) // (7 * DAY_US)
    week -= week.min()
    return renumber(week.astype(np.int32), bounds, int(week.max()) + 1)[0]


def permuted_places(users: pa.RecordBatch, seed: int) -> Ints:
    """Shuffle the places of all the batch's visits among all its users.

    Returns each visit's new place as a position in the flat `place_ids`. A place that several users
    share always has the same position: the first at which its id occurs.
    """
    code, _ = encode(users["place_ids"].flatten())
    first_with_id = np.unique(code, return_index=True)[1].astype(np.int32)
    place = first_with_id[code][shared_codes(users, "place", "place_ids")]
    return np.random.default_rng(seed).permutation(place)


def features_of_halves(
    users: pa.RecordBatch, place: Ints, week: Ints, settings: ProfileSettings
) -> Floats:
    """The features of each user's two halves, as an array (user, half, feature).

    `place` is each visit's position in the flat `place_ids`, and `week` comes from `week_numbers`.
    A half's features are NaN unless it has half of `min_visits` and all of `min_places`.
    """
    half = 2 * owners(bounds_of(users["place"])) + week % 2
    order, bounds = order_within(half, np.arange(len(half)), 2 * len(users))
    points = sphere.unit_vectors(flat(users["place_lat"]), flat(users["place_lon"]))
    own, listed, place_bounds = renumber(place[order], bounds, len(points))
    enough = (2 * np.diff(bounds) >= settings.min_visits) & (
        np.diff(place_bounds) >= settings.min_places
    )
    spans = np.column_stack([bounds[:-1], bounds[1:]])[enough].astype(np.int64)
    found = np.full((len(enough), FEATURES), np.nan)
    own.setflags(write=False)  # As in a batch, so that the kernel is compiled only once.
    found[enough] = graph_features(own, spans, points[listed], place_bounds[:-1][enough])
    return found.reshape(len(users), 2, FEATURES)
