"""Tests whether a profile is a lasting trait of a person, and whether people changed theirs."""

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.stats import rankdata

from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.shared.samples import sample_of_histories
from habitus.jobs.shared.statistics import p_of_difference, share_of
from habitus.model.findings import Evidence
from habitus.model.settings import MIN_PEOPLE
from habitus.native.shared.jit import Floats
from habitus.pipeline.context import Context
from habitus.udfs.profiles import halves
from habitus.udfs.profiles.features import FEATURES, features
from habitus.udfs.profiles.model import Groups, Steadiness, standardised, votes_of
from habitus.udfs.shared.arrow import bounds_of, shared_codes

GROUPS, MOVES = "profiles.groups", "profiles.moves"
_GAP_THAT_MATTERS = 0.05
# Another sample of people would also give other groups. In simulation, that multiplies the variance
# of the share whose odd and even weeks agree by about this much.
_REFITTING = 2.25
# Features depend on how long people are tracked, so spans that differ more are not compared.
MAX_SPAN_RATIO = 1.5
_COLUMNS = ("time_us", "utc_offset_s", "place", "place_ids", "place_lat", "place_lon")


def weigh_groups(users: DataFrame, groups: Groups, context: Context) -> Steadiness | None:
    """Test whether users' odd and even weeks get the same profile more often than by chance.

    For the chance level, everyone keeps their visit times, and the places are permuted among all
    users. The evidence is recorded in the context. Returns how often the halves disagree, or None
    if too few users can be tested.
    """
    settings, seed = context.settings[ProfileSettings], context.settings.seed
    needed = users.select("user_id", "visits", "locations", *_COLUMNS)
    if not (sample := sample_of_histories(needed, seed, settings.sample_users)):
        return None
    wholes = standardised(features(sample.users, settings), groups.scales)
    wholes, week = wholes[~np.isnan(wholes).any(axis=1)], halves.week_numbers(sample.users)
    own = shared_codes(sample.users, "place", "place_ids")
    (same, by_luck, people), (null_same, null_luck, null_people) = (
        _agreement(halves.features_of_halves(sample.users, place, week, settings), wholes, groups)
        for place in (own, halves.permuted_places(sample.users, seed))
    )
    if min(people, null_people) < MIN_PEOPLE:
        return None
    # The shuffled data gives groups of other sizes, and so another agreement by luck. Cohen's kappa
    # converts its agreement to what it would be with the real sizes.
    kappa = max(null_same - null_luck, 0) / max(1 - null_luck, 1e-9)
    chance = by_luck + kappa * (1 - by_luck)
    errors = (share_of(chance, count / _REFITTING).error for count in (people, null_people))
    context.evidence[GROUPS] = Evidence(
        *share_of(same, people / _REFITTING),
        chance=chance,
        people=people,
        p_value=p_of_difference(same - chance, *errors),
        matters=same - chance >= _GAP_THAT_MATTERS,
        sampled=sample.is_partial,
    )
    weeks = np.maximum.reduceat(week, bounds_of(sample.users["place"])[:-1]) + 1
    return Steadiness(disagreement=1 - same, people=people, weeks=float(np.median(weeks)))


def _agreement(found: Floats, wholes: Floats, groups: Groups) -> tuple[float, float, int]:
    """The share of users whose halves agree, that share by random pairing, and the user count.

    `found` is (user, half, feature), where the halves are odd and even weeks. `wholes` holds the
    standardised features of whole histories, on which the groups were fitted. Half a history has
    systematically different features, so each value is replaced by the value at the same quantile
    of `wholes` before its profile is chosen.
    """
    found = found[:, :, [FEATURES.index(name) for name in groups.scales]]
    found = found[~np.isnan(found).any(axis=(1, 2))]
    if not (len(found) and len(wholes)):
        return 0, 0, 0
    ranks = rankdata(found.reshape(2 * len(found), -1).round(9), axis=0) - 0.5
    position = (ranks / len(ranks) * len(wholes)).astype(int)
    points = np.take_along_axis(np.sort(wholes, axis=0), position, axis=0)
    odd, even = votes_of(points, groups).argmax(axis=1).reshape(-1, 2).T
    shares = (np.bincount(half, minlength=len(groups.names)) / len(found) for half in (odd, even))
    return float(np.mean(odd == even)), float(np.dot(*shares)), len(found)


def weigh_moves(
    moves: DataFrame, before: Steadiness | None, after: Steadiness | None, context: Context
) -> None:
    """Test whether more users changed profile than differ between their own odd and even weeks.

    The test is skipped if the two spans of tracking differ by more than MAX_SPAN_RATIO.
    """
    compared, moved = moves.agg(F.count("moved"), F.count_if("moved")).collect()[0]
    if not (compared and before and after):
        return
    if max(before.weeks, after.weeks) > MAX_SPAN_RATIO * min(before.weeks, after.weeks):
        return
    noise = max(before, after, key=lambda each: each.disagreement)
    share, gap = share_of(moved / compared, compared), moved / compared - noise.disagreement
    context.evidence[MOVES] = Evidence(
        *share,
        chance=noise.disagreement,
        people=compared,
        p_value=p_of_difference(gap, share.error, share_of(noise.disagreement, noise.people).error),
        matters=gap >= _GAP_THAT_MATTERS,
    )
