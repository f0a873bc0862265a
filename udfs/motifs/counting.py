"""Cuts trajectories into days, counts the days' candidates, and finds the days with each motif.

Most days are short and alike. So each distinct day is stored once, as the bytes of its activity
codes with the number of times that it occurred, and is examined once.
"""

from collections.abc import Iterator
from itertools import starmap
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from habitus.model.units import DAY_US, HOUR_US, MINUTE_US
from habitus.native.motifs import candidates as kernels
from habitus.native.shared.jit import Ints
from habitus.udfs.motifs.topology import describe
from habitus.udfs.shared.arrow import (
    as_binary,
    bounds_of,
    cuts,
    flat,
    from_binary,
    is_weekend,
    local_us,
    numbers,
    owners,
    shared_codes,
)

if TYPE_CHECKING:
    from habitus.jobs.motifs.spec import MotifSettings

USER_DAYS = (
    "user_id string, sequences binary, lengths binary, weekends binary, visits int, longest_day int"
)
DAYS = "sequence binary, days bigint"
CANDIDATES = "candidate bigint, days bigint"
TALLIES = "tally int, first int, second int, days bigint"
COVERAGE = "label int, days bigint"
CANDIDATE_USERS = "position int, users bigint"
# What a row of TALLIES counts.
LENGTH, FIRST_ACTIVITY, TRANSITION = range(3)

STEP = np.int16
_MAX_CANDIDATES_IN_MEMORY = 2_000_000
_DAYS_AT_ONCE = 4096
_HELD_AT_ONCE = 20_000_000


def _kept_activities(users: pa.RecordBatch, activities: list[str]) -> Ints:
    """Each visit's position in `activities`, or -1 where it has none or its place is rare."""
    codes = numbers(pc.index_in(users["activities"].flatten(), pa.array(activities, pa.string())))
    activity = np.append(codes, -1).astype(np.int32)[shared_codes(users, "activity", "activities")]
    rare, bounds = users["rare_places"], bounds_of(users["place"])
    if len(rare.flatten()):
        # No user has more places than visits, so place p of user u can be flagged at bounds[u] + p.
        is_rare = np.zeros(len(activity), bool)
        is_rare[flat(rare) + bounds[owners(bounds_of(rare))]] = True
        activity[is_rare[shared_codes(users, "place", "place")]] = -1
    return activity


def user_days(
    users: pa.RecordBatch, activities: list[str], settings: MotifSettings
) -> pa.RecordBatch:
    """Each user's day sequences end to end, their lengths and which are weekends, as bytes."""
    steps, day_bounds, user_bounds, day = kernels.day_sequences(
        flat(users["time_us"]),
        (local_us(users) - round(settings.day_start_hour * HOUR_US)) // DAY_US,
        _kept_activities(users, activities),
        bounds_of(users["activity"]),
        round(settings.min_gap_minutes * MINUTE_US),
    )
    lengths, longest = np.diff(day_bounds), np.zeros(len(users), np.int32)
    np.maximum.at(longest, owners(user_bounds), lengths)
    columns = {
        "user_id": users["user_id"],
        "sequences": as_binary(steps, day_bounds[user_bounds]),
        "lengths": as_binary(lengths, user_bounds),
        "weekends": as_binary(is_weekend(day).astype(np.int8), user_bounds),
        "visits": np.diff(day_bounds[user_bounds]),
        "longest_day": longest,
    }
    return pa.record_batch(columns).filter(longest > 0)


def _distinct_days(users: pa.RecordBatch) -> tuple[pa.Array, Ints, Ints]:
    """The distinct days, each day's position among them, and each user's bounds in days."""
    steps, _ = from_binary(users["sequences"], STEP)
    lengths, user_bounds = from_binary(users["lengths"], np.int32)
    days = as_binary(steps, np.append(0, lengths.cumsum())).dictionary_encode()
    return days.dictionary, numbers(days.indices), user_bounds


def count_days(users: pa.RecordBatch) -> pa.RecordBatch:
    """How often each distinct day occurs in a batch of `user_days`."""
    distinct, day, _ = _distinct_days(users)
    return pa.record_batch(
        {"sequence": distinct, "days": np.bincount(day, minlength=len(distinct))}
    )


def tally_days(days: pa.RecordBatch) -> pa.RecordBatch:
    """Rows of TALLIES: counts of days by length and by first activity, and of transitions.

    `first` is the length, the first activity or the transition's source. `second` is the
    transition's target, and otherwise 0.
    """
    steps, bounds = from_binary(days["sequence"], STEP)
    weight, day = numbers(days["days"]), owners(bounds)
    inside = day[1:] == day[:-1]
    nothing = np.zeros(len(weight))
    tallies = {
        LENGTH: (np.diff(bounds), nothing, weight),
        FIRST_ACTIVITY: (steps[bounds[:-1]], nothing, weight),
        TRANSITION: (steps[:-1][inside], steps[1:][inside], weight[day[1:][inside]]),
    }
    rows = np.hstack([[np.full(len(parts[0]), tally), *parts] for tally, parts in tallies.items()])
    names = ["tally", "first", "second"]
    table = pa.table([*rows[:3].astype(np.int32), rows[3].astype(np.int64)], [*names, "days"])
    sums = table.group_by(names, use_threads=False).aggregate([("days", "sum")])
    return sums.rename_columns([*names, "days"]).combine_chunks().to_batches()[0]


def count_candidates(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Partial counts of the days that hold each candidate."""
    for days in batches:
        steps, bounds = from_binary(days["sequence"], STEP)
        weights = numbers(days["days"])
        while len(weights):
            candidates, counts, read = kernels.count_candidates(
                steps, bounds, weights, _MAX_CANDIDATES_IN_MEMORY
            )
            yield pa.record_batch({"candidate": candidates, "days": counts})
            bounds, weights = bounds[read:], weights[read:]


def describe_candidates(counts: pa.RecordBatch, activities: list[str]) -> pa.RecordBatch:
    """The `motif_candidates` table."""
    columns = describe(numbers(counts["candidate"]), activities)
    return pa.record_batch(columns | {"days": counts["days"]})


def covered_days(days: pa.RecordBatch, motifs: Ints, labels: Ints) -> pa.RecordBatch:
    """For each label, the number of days that hold at least one motif with that label.

    `labels` has a row for each motif, with the numbers of the classes to which it belongs.
    """
    totals = np.zeros(labels.max(initial=-1) + 1, np.int64)
    for start in range(0, len(days), _DAYS_AT_ONCE):
        some = days.slice(start, _DAYS_AT_ONCE)
        held, bounds = kernels.held_motifs(*from_binary(some["sequence"], STEP), motifs.copy())
        kernels.add_covered_days(held, bounds, numbers(some["days"]), labels, totals)
    return pa.record_batch({"label": np.arange(len(totals), dtype=np.int32), "days": totals})


def days_with(users: pa.RecordBatch, motifs: Ints) -> sparse.csr_array:
    """How many of each user's days hold each motif, as a sparse (user, motif) matrix.

    It is the product of (user × distinct day) and (distinct day × motif).
    """
    distinct, day, user_bounds = _distinct_days(users)
    lived = sparse.csr_array(
        (np.ones(len(day), np.int32), day.copy(), user_bounds), shape=(len(users), len(distinct))
    )
    held, bounds = kernels.held_motifs(*from_binary(distinct, STEP), motifs.copy())
    holds = sparse.csr_array(
        (np.ones(len(held), np.int32), held, bounds), shape=(len(distinct), len(motifs))
    )
    return lived @ holds


def day_counts(users: pa.RecordBatch) -> Ints:
    """Each user's number of days."""
    return numbers(pc.binary_length(users["weekends"]))


def manageable(users: pa.RecordBatch, motifs: Ints) -> Iterator[slice]:
    """Cut a batch into ranges of users whose days hold at most about _HELD_AT_ONCE motifs."""
    lengths, bounds = from_binary(users["lengths"], np.int32)
    # A day of n edges has at most 2^n candidates.
    most = np.append(0, np.minimum(2.0 ** np.minimum(lengths - 1, 40), len(motifs)).cumsum())
    return starmap(slice, cuts(most[bounds].astype(np.int64), _HELD_AT_ONCE))


def user_motifs(batches: Iterator[pa.RecordBatch], motifs: Ints) -> Iterator[pa.RecordBatch]:
    """The `user_motifs` table."""
    for users in (batch[some] for batch in batches for some in manageable(batch, motifs)):
        days = days_with(users, motifs)
        user = owners(days.indptr)
        yield pa.record_batch(
            {
                "user_id": users["user_id"].take(user),
                "motif_id": days.indices.astype(np.int32) + 1,
                "days": days.data,
                "share": days.data / day_counts(users)[user],
            }
        )


def motif_shares(users: pa.RecordBatch, motifs: Ints) -> pa.RecordBatch:
    """user_id, and the share of the user's days with each of a few motifs as motif_0, motif_1, …"""
    shares = days_with(users, motifs).toarray().T / day_counts(users)
    columns = {f"motif_{at}": np.ascontiguousarray(share) for at, share in enumerate(shares)}
    return pa.record_batch({"user_id": users["user_id"]} | columns)


def candidate_users(
    batches: Iterator[pa.RecordBatch], candidates: Ints
) -> Iterator[pa.RecordBatch]:
    """How many of the partition's users have each candidate."""
    counts = np.zeros(len(candidates), np.int64)
    for users in (batch[some] for batch in batches for some in manageable(batch, candidates)):
        counts += np.bincount(days_with(users, candidates).indices, minlength=len(counts))
    yield pa.record_batch({"position": np.arange(len(counts), dtype=np.int32), "users": counts})
