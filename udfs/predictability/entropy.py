"""Each user's entropies and predictabilities: overall, shuffled, and within each activity."""

from typing import TYPE_CHECKING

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
from habitus.udfs.trajectories.taps import with_taps_joined

if TYPE_CHECKING:
    from habitus.jobs.predictability.spec import PredictabilitySettings


def histories(
    users: pa.RecordBatch, settings: PredictabilitySettings, row_kind: str
) -> pa.RecordBatch:
    """The trajectories as the predictability job reads them, with a new column `keeps_repeats`.

    With `settings.join_taps`, an exit and the next entry at the same place become one visit.

    `keeps_repeats` is true for users whose visits were derived from Wi-Fi scans, GPS fixes or fare
    taps. By construction, such a visit is seldom at the same place as the one before. Their
    shuffles must keep the number of repeats, or the lack of repeats alone would look like a
    predictable order.
    """
    is_made = np.full(len(users), row_kind != "visits")
    if "direction" in users.column_names:
        is_made |= numbers(users["direction"].is_valid())
    users = with_taps_joined(users) if settings.join_taps else users
    return users.append_column("keeps_repeats", pa.array(is_made))


def long_histories(
    users: pa.RecordBatch, settings: PredictabilitySettings, row_kind: str
) -> pa.RecordBatch:
    """The `histories` that have enough visits."""
    users = histories(users, settings, row_kind)
    is_long = numbers(users["visits"]) >= settings.min_visits
    return users if is_long.all() else users.filter(is_long)


def _lz_entropy(place: Ints, bounds: Ints, min_visits: int) -> Floats:
    """Each slice's Lempel-Ziv entropy rate in bits per visit; NaN if it has under `min_visits`."""
    n = np.maximum(np.diff(bounds), 1)
    sums = np.maximum(match_sums(place, bounds), 1)
    return np.where(n >= min_visits, n * np.log2(n) / sums, np.nan)


def lz_bounds(users: pa.RecordBatch) -> Floats:
    """Each user's pi_lz, however few their visits are."""
    entropy = _lz_entropy(flat(users["place"]), bounds_of(users["place"]), 0)
    return predictabilities(entropy, numbers(users["locations"]))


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


def shuffled_places(users: pa.RecordBatch, seed: int, repeat: int = 0) -> Ints:
    """The places of each of the `histories`, permuted over its own visits."""
    keys, keeps_repeats = user_keys(users["user_id"], seed, repeat), users["keeps_repeats"]
    return shuffled(flat(users["place"]), bounds_of(users["place"]), keys, numbers(keeps_repeats))


def with_shuffled(users: pa.RecordBatch, min_visits: int, seed: int) -> pa.RecordBatch:
    """The `entropies` of `histories`, and `pi_lz_shuffled`: pi_lz with the places shuffled."""
    baseline = _lz_entropy(shuffled_places(users, seed), bounds_of(users["place"]), min_visits)
    pi = predictabilities(baseline, numbers(users["locations"]))
    return entropies(users, min_visits).append_column("pi_lz_shuffled", nullable(pi))


def within_subsets(place: Ints, subset: Ints, subsets: int, min_visits: int) -> tuple[Ints, Floats]:
    """The number of visits in each subset, and pi_lz of those visits alone.

    `subset` gives each visit's subset, below `subsets`, or -1 for a visit that is in none.
    """
    included = subset >= 0
    order, bounds = np.empty(included.sum(), np.int32), np.empty(subsets + 1, np.int32)
    group_into(subset[included], order, bounds)
    own = place[included][order]
    own, _, place_bounds = renumber(own, bounds, int(own.max(initial=0)) + 1)
    entropy = _lz_entropy(own, bounds, min_visits)
    return np.diff(bounds), predictabilities(entropy, np.diff(place_bounds))


def score_users(
    users: pa.RecordBatch, settings: PredictabilitySettings, row_kind: str, seed: int
) -> pa.RecordBatch:
    """The `predictability` table, followed by three lists with an entry for each activity."""
    users = histories(users, settings, row_kind)
    scores, bounds = with_shuffled(users, settings.min_visits, seed), bounds_of(users["activities"])
    activity = shared_codes(users, "activity", "activities")
    visits, pi = within_subsets(flat(users["place"]), activity, bounds[-1], settings.min_visits)
    used = np.flatnonzero(visits)  # Joining taps can leave an activity with no visit.
    bounds = np.searchsorted(used, bounds)
    return pa.record_batch(
        dict(zip(scores.column_names, scores.columns, strict=True))
        | {
            "radius_of_gyration_m": users["radius_of_gyration_m"],
            "engagement": users["engagement"],
            "activities": as_lists(users["activities"].flatten().take(used), bounds),
            "activity_visits": as_lists(visits[used], bounds),
            "activity_pi_lz": as_lists(nullable(pi[used]), bounds),
        }
    )
