"""The forecast of a batch of trajectories: each user's scores, and totals over all of them."""

import json
from enum import IntEnum, auto
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from habitus.model.paths import WEIGHTS_FILE
from habitus.model.units import WEEK_HOURS
from habitus.native.forecast.baselines import plain_guesses
from habitus.native.forecast.online import TOP, Guesses, Weights, forecast
from habitus.native.forecast.totals import totals_by_key
from habitus.native.predictability.entropy import add_slot_predictabilities
from habitus.native.shared.jit import Ints
from habitus.udfs.predictability.entropy import long_histories, lz_bounds
from habitus.udfs.shared.arrow import (
    as_lists,
    bounds_from,
    bounds_of,
    encode,
    flat,
    hour_of_week,
    local_us,
    nullable,
    owners,
    plain,
    shared_codes,
)

if TYPE_CHECKING:
    from habitus.jobs.predictability.spec import PredictabilitySettings

# What is summed over the guessed visits: all of them, right first guesses, visits among the top
# five guesses, right guesses by each of the two baselines, visits to a new place, and the first
# guess's probability in millionths.
SUMS = ("predictions", "hits", "top5", "favourite", "markov", "new", "probability")
MILLION = 10**6
# The lower edges of the bins for the number of a user's earlier visits: 1, 2, 5, 10, 20, ...
HISTORY_STEPS = np.outer(10 ** np.arange(8), [1, 2, 5]).ravel()


class Kind(IntEnum):
    """What a row of `totals` groups the guesses by.

    That is the hour of the week, the activity, the bin in HISTORY_STEPS, or the tenth (0 to 9) in
    which the first guess's probability lies.
    """

    HOUR = auto()
    ACTIVITY = auto()
    HISTORY = auto()
    TENTH = auto()
    # Not guesses: for one hour of the week, `probability` holds the sum of the users' bounds on
    # predictability, in multiples of 1 / FIXED_POINT.
    BOUND = auto()


@cache
def stored_weights() -> Weights:
    stored = json.loads(files("habitus.conf").joinpath(WEIGHTS_FILE).read_bytes())
    return Weights(*(np.array([*stored[part].values()], np.float32) for part in Weights._fields))


class Guessed(NamedTuple):
    """The users with enough visits, their guesses, and a row of SUMS for each visit."""

    users: pa.RecordBatch
    guesses: Guesses
    outcomes: Ints


def guessed(batch: pa.RecordBatch, settings: PredictabilitySettings) -> Guessed:
    """Run the forecast and both baselines on the users of a batch who have enough visits."""
    users = long_histories(batch, settings, "visits")
    place, bounds = flat(users["place"]).copy(), bounds_of(users["place"])
    guesses = forecast(place, local_us(users), bounds, stored_weights())
    favourite, markov = plain_guesses(place, bounds)
    newest = np.maximum.accumulate(shared_codes(users, "place", "place"))
    is_new, rank = np.diff(newest, prepend=-1) > 0, guesses.rank
    columns = 1, rank == 0, rank < TOP, favourite == place, markov == place, is_new
    outcomes = np.empty((len(place), len(SUMS)), np.int32)
    for at, column in enumerate((*columns, np.rint(guesses.probability * MILLION))):
        outcomes[:, at] = column
    return Guessed(users, guesses, outcomes)


def scores(found: Guessed) -> pa.RecordBatch:
    """The `forecast` table."""
    users, bounds = found.users, bounds_of(found.users["place"])
    sums = totals_by_key(owners(bounds), len(users), found.outcomes, bounds)
    names = "accuracy", "accuracy_top5", "accuracy_favourite", "accuracy_markov", "new_place_share"
    return pa.record_batch(
        {"user_id": users["user_id"], "predictions": sums[:, 0].astype(np.int32)}
        | {name: sums[:, at] / sums[:, 0] for at, name in enumerate(names, 1)}
        | {"pi_lz": nullable(lz_bounds(users))}
    )


def next_places(found: Guessed) -> pa.RecordBatch:
    """The `next_places` table."""
    users, (*_, places, probabilities) = found.users, found.guesses
    user, rank = np.nonzero(places >= 0)
    place = bounds_of(users["place_ids"])[user] + places[user, rank]
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(user),
            "rank": (rank + 1).astype(np.int32),
            "location_id": plain(users["place_ids"].flatten().take(place)),
            # Rounded down, so that they never add up to more than one.
            "probability": np.floor(probabilities[user, rank].astype(float) * 1e4) / 1e4,
        }
    )


def _totals(kind: Kind, sums: Ints, labels: pa.Array | None = None) -> pa.RecordBatch:
    """The rows of `totals` of one kind, for the keys that have any users.

    `sums` has a row for each key, with the columns of SUMS and then the number of users. With
    `labels`, each row is identified by its label, and its `key` is 0.
    """
    key = np.flatnonzero(sums[:, -1])
    label = pa.nulls(len(key), pa.string()) if labels is None else labels.take(key)
    head = [np.full(len(key), kind, np.int32), key.astype(np.int32) * (labels is None), label]
    return pa.record_batch([*head, *sums[key].T.copy()], ["kind", "key", "label", *SUMS, "users"])


def totals(found: Guessed, settings: PredictabilitySettings) -> pa.RecordBatch:
    """The batch's SUMS and number of users for each Kind and key. They add up across batches."""
    users, bounds = found.users, bounds_of(found.users["place"])
    hour = hour_of_week(local_us(users))
    code, activities = encode(users["activities"].flatten())
    seen = np.arange(len(hour)) - np.repeat(bounds[:-1], np.diff(bounds))
    step_of = np.searchsorted(HISTORY_STEPS, np.arange(seen.max(initial=0) + 1), "right") - 1
    keys = {
        Kind.HOUR: (hour, WEEK_HOURS),
        Kind.ACTIVITY: (
            np.append(code, -1)[shared_codes(users, "activity", "activities")],
            len(activities),
        ),
        Kind.HISTORY: (step_of[seen], len(HISTORY_STEPS)),
        Kind.TENTH: (np.minimum(found.outcomes[:, -1] // (MILLION // 10), 9), 10),
    }
    parts = [
        _totals(
            kind,
            totals_by_key(key.astype(np.int32), count, found.outcomes, bounds),
            activities if kind == Kind.ACTIVITY else None,
        )
        for kind, (key, count) in keys.items()
    ]
    slots, sums = (
        np.zeros((1, 1, WEEK_HOURS, 2), np.int64),
        np.zeros((WEEK_HOURS, len(SUMS) + 1), np.int64),
    )
    place, one_group = flat(users["place"]).copy(), np.zeros(len(users), np.int32)
    add_slot_predictabilities(
        hour, place, bounds, np.array([1]), one_group, settings.min_slot_visits, slots
    )
    sums[:, -1], sums[:, -2] = slots[0, 0].T
    return pa.concat_batches([*parts, _totals(Kind.BOUND, sums)])


def scores_and_totals(batch: pa.RecordBatch, settings: PredictabilitySettings) -> pa.RecordBatch:
    """The rows of `scores`, with each user's `next_places` in the list column `ahead`.

    The list column `totals` holds the batch's `totals` in the first row, and is empty in the
    others. Returning all three together means that the forecast runs only once.
    """
    found = guessed(batch, settings)
    ahead, sums, users = (
        next_places(found).drop_columns("user_id"),
        totals(found, settings),
        len(found.users),
    )
    bounds = bounds_from((found.guesses.next_places >= 0).sum(axis=1))
    in_first = np.minimum(np.arange(users + 1), 1) * len(sums)
    return (
        scores(found)
        .append_column("ahead", as_lists(ahead.to_struct_array(), bounds))
        .append_column("totals", as_lists(sums.to_struct_array(), in_first))
    )


def accuracies(users: pa.RecordBatch, settings: PredictabilitySettings) -> pa.RecordBatch:
    """The `forecast` table alone, straight from a batch of trajectories."""
    return scores(guessed(users, settings))
