"""Each user's entropies and predictabilities: overall, shuffled, and within each activity."""

import numpy as np
import pyarrow as pa

from habitus.native.predictability.entropy import predictabilities, shannon_entropies
from habitus.native.predictability.lempel_ziv import match_sums
from habitus.native.shared.arrays import group_into, renumber
from habitus.native.shared.chance import shuffled
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import (
    as_lists,
    bounds_of,
    flat,
    nullable,
    numbers,
    shared_codes,
    user_keys,
)


def _lz_entropy(place: Ints, bounds: Ints, min_visits: int) -> Floats:
    n = np.diff(bounds)
    return np.where(n >= min_visits, n * np.log2(n) / match_sums(place, bounds), np.nan)


def entropies(users: pa.RecordBatch, min_visits: int) -> pa.RecordBatch:
    """The three entropies and predictabilities, from user_id, visits, locations and place."""
    place, bounds = flat(users["place"]), bounds_of(users["place"])
    places = numbers(users["locations"])
    shannon = shannon_entropies(place, bounds, places)
    lz = _lz_entropy(place, bounds, min_visits)
    return pa.record_batch(
        {
            "user_id": users["user_id"],
            "visits": users["visits"],
            "locations": users["locations"],
            "entropy_random": np.log2(places),
            "entropy_shannon": shannon,
            "entropy_lz": nullable(lz),
            "pi_random": 1 / places,
            "pi_shannon": predictabilities(shannon, places),
            "pi_lz": nullable(predictabilities(lz, places)),
        }
    )


def shuffled_places(users: pa.RecordBatch, seed: int) -> Ints:
    """Each user's places, permuted over their own visits."""
    keys = user_keys(users["user_id"], seed)
    return shuffled(flat(users["place"]), bounds_of(users["place"]), keys)


def _by_activity(users: pa.RecordBatch, min_visits: int) -> dict[str, pa.Array]:
    """The number of visits and pi_lz of each of a user's activities."""
    activity = shared_codes(users, "activity", "activities")
    activity_bounds = bounds_of(users["activities"])
    typed = activity >= 0
    order = np.empty(typed.sum(), np.int32)
    bounds = np.empty(activity_bounds[-1] + 1, np.int32)
    group_into(activity[typed], order, bounds)
    own = flat(users["place"])[typed][order]
    place, _, place_bounds = renumber(own, bounds, int(own.max(initial=0)) + 1)
    pi = predictabilities(_lz_entropy(place, bounds, min_visits), np.diff(place_bounds))
    return {
        "activities": users["activities"],
        "activity_visits": as_lists(np.diff(bounds), activity_bounds),
        "activity_pi_lz": as_lists(nullable(pi), activity_bounds),
    }


def score_users(users: pa.RecordBatch, min_visits: int, seed: int) -> pa.RecordBatch:
    """The `predictability` table, followed by three lists with an entry for each activity."""
    baseline = _lz_entropy(shuffled_places(users, seed), bounds_of(users["place"]), min_visits)
    scores = entropies(users, min_visits)
    return pa.record_batch(
        dict(zip(scores.column_names, scores.columns, strict=True))
        | {
            "pi_lz_shuffled": nullable(predictabilities(baseline, numbers(users["locations"]))),
            "radius_of_gyration_m": users["radius_of_gyration_m"],
            "engagement": users["engagement"],
        }
        | _by_activity(users, min_visits)
    )
