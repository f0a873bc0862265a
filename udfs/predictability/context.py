"""How much more predictable users are within one activity, with real and shuffled activities."""

import numpy as np
import pyarrow as pa

from habitus.native.shared.chance import shuffled
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.predictability.entropy import entropies, within_subsets
from habitus.udfs.shared.arrow import bounds_of, flat, numbers, owners, shared_codes, user_keys

_SHUFFLES = 4


def gains_within_activities(
    users: pa.RecordBatch, min_visits: int, seed: int
) -> tuple[Floats, Floats]:
    """Each user's gain with their real activities, and their mean gain with shuffled ones.

    The gain is the mean of pi_lz within each activity, less pi_lz of all the user's visits. Any
    subset of a few places is more predictable than the whole, so the second array gives a baseline,
    in which a user's activities are permuted over their places. Users who lack either figure are
    left out.
    """
    activity, owner = (
        shared_codes(users, "activity", "activities"),
        owners(bounds_of(users["activities"])),
    )
    typed, place = activity >= 0, shared_codes(users, "place", "place").astype(np.int64)
    # A place whose visits have several activities counts as one place for each.
    spots, spot = np.unique(place[typed] * len(owner) + activity[typed], return_inverse=True)
    labels = (spots % max(len(owner), 1)).astype(np.int32)
    bounds = np.searchsorted(owner[labels], np.arange(len(users) + 1)).astype(np.int32)

    def mean_pi(of_spot: Ints) -> Floats:
        _, pi = within_subsets(flat(users["place"])[typed], of_spot[spot], len(owner), min_visits)
        return _means(owner, pi, len(users))

    keys = (user_keys(users["user_id"], seed, repeat) for repeat in range(1, _SHUFFLES + 1))
    drawn = [mean_pi(shuffled(labels, bounds, each, np.zeros(len(users), bool))) for each in keys]
    chance = _means(np.tile(np.arange(len(users)), _SHUFFLES), np.concatenate(drawn), len(users))
    real, overall = mean_pi(labels), numbers(entropies(users, min_visits)["pi_lz"])
    known = ~np.isnan(real + chance)
    return (real - overall)[known], (chance - overall)[known]


def _means(owner: Ints, values: Floats, count: int) -> Floats:
    """Each owner's mean of the values that are not NaN."""
    known = ~np.isnan(values)
    sums, counts = (np.bincount(owner[known], each, count) for each in (values[known], None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
