"""The forecast: each visit is guessed, and only then learnt from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from habitus.native.forecast import confidence, ranking
from habitus.native.forecast import memory as mind
from habitus.native.forecast.memory import ELSEWHERE, ROWS, Memory
from habitus.native.forecast.vectors import Singles
from habitus.native.shared.jit import Floats, Ints, as_int, kernel

TOP = 5
_RECORD = np.dtype([*mind.FIELDS, *ranking.FIELDS, *confidence.FIELDS], align=True)
# The time of a user's next visit is unknown, so its probabilities are averaged over up to this
# many of the user's own past waits between visits.
_WAITS_TRIED = 5


class Weights(NamedTuple):
    """The matrix of `ranking`, and the network of `confidence`."""

    matrix: Singles
    network: Singles


class Guesses(NamedTuple):
    """The forecast's results. The first three arrays are by visit, and the last two by user.

    `rank` is the position of the visit's real place among the guesses, from 0, or TOP if it is not
    among the first TOP. `first_guess` is the likeliest place, and `probability` the chance that it
    is right. `next_places` are the TOP likeliest places of the visit after the user's last one,
    padded with -1.
    """

    rank: NDArray[np.int8]
    first_guess: Ints
    probability: Singles
    next_places: Ints
    next_probabilities: Singles


class Fitting(NamedTuple):
    """Output arrays for fitting the weights. `forecast` fills each one that is not empty.

    `slope` accumulates the gradient of each user's mean log loss with respect to the ranking's
    matrix. `signs` receives each visit's `confidence.SIGNS`: (visit, sign).
    """

    slope: Floats
    signs: Singles


_NOT_FITTING = Fitting(np.empty((0, 0)), np.empty((0, 0), np.float32))


def forecast(
    place: Ints, clock_us: Ints, bounds: Ints, weights: Weights, fitting: Fitting = _NOT_FITTING
) -> Guesses:
    """Guess each visit's place from its user's earlier visits and its own local time. O(n).

    Each user's places are numbered from 0 in order of first visit. Their first visit is a miss.
    """
    records, users = np.zeros(1, _RECORD), len(bounds) - 1
    records["matrix"], records["network"] = weights
    found = Guesses(
        np.full(len(place), TOP, np.int8),
        np.full(len(place), -1, np.int32),
        np.zeros(len(place), np.float32),
        np.full((users, TOP), -1, np.int32),
        np.zeros((users, TOP), np.float32),
    )
    _forecast(records, place, clock_us, bounds, found, fitting)
    return found


@kernel
def _look_ahead(memory: Memory, place: Ints, clock_us: Ints, places: Ints, odds: Singles) -> None:
    """Fill `places` and `odds` with the likeliest places of the user's next visit.

    `odds` are probabilities, averaged over the latest waits that followed a visit to the user's
    last place. If that place was visited only once, the latest waits after any place are used.
    """
    mean, tried = np.zeros(ROWS, np.float32), 0
    is_choosy = memory.visits[memory.last] > 1
    for i in range(len(place) - 2, -1, -1):
        if tried < _WAITS_TRIED and (place[i] == place[-1] or not is_choosy):
            then_us = clock_us[-1] + max(clock_us[i + 1] - clock_us[i], 0)
            mind.look_at(memory, then_us)
            ranking.score(memory, then_us)
            guess = ranking.first_guess(memory)
            sure = confidence.corrected(memory, guess)
            others = (1 - sure) / max(1 - memory.probability[guess], 1e-6)
            for row in range(1, memory.rows):
                mean[row] += sure if row == guess else others * memory.probability[row]
            tried += 1
    mean[ELSEWHERE] = -1
    for position in range(min(memory.rows - 1, TOP) if tried else 0):
        row = as_int(mean.argmax())
        places[position], odds[position], mean[row] = memory.place[row], mean[row] / tried, -1


@kernel
def _forecast(
    records: NDArray[np.void],
    place: Ints,
    clock_us: Ints,
    bounds: Ints,
    found: Guesses,
    fitting: Fitting,
) -> None:
    """The loop of `forecast`, which fills `found` and `fitting`. `records[0]` is the memory."""
    memory: Memory = records[0]
    rank, first_guess, probability, next_places, next_probabilities = found
    slope, signs = fitting
    row_of, visits = np.empty((2, place.max() + 1 if len(place) else 0), np.int32)
    for u in range(len(bounds) - 1):
        first, end = bounds[u], bounds[u + 1]
        mind.begin(memory)
        confidence.begin(memory)
        memory.errors[:] = 0
        for i in range(first, end):
            here = as_int(place[i])
            if here == memory.known:
                row_of[here], visits[here] = ELSEWHERE, 0
            row = as_int(row_of[here])
            mind.look_at(memory, clock_us[i])
            if i > first:
                ranking.score(memory, clock_us[i])
                guess = ranking.first_guess(memory)
                first_guess[i] = memory.place[guess]
                probability[i] = confidence.corrected(memory, guess)
                confidence.note_outcome(memory, guess, guess == row)
                ahead = ranking.learn(memory, row)
                rank[i] = TOP if row == ELSEWHERE else min(ahead, TOP)
                for at in range(signs.shape[1]):
                    signs[i, at] = memory.signs[at]
                for at in range(len(slope)):
                    for f in range(slope.shape[1]):
                        slope[at, f] += memory.inputs[at] * memory.weights[f] / (end - first)
            visits[here] += 1
            own = mind.admit(memory, here, row_of) if row == ELSEWHERE else row
            mind.remember(memory, own, visits[here], row == ELSEWHERE, clock_us[i])
        _look_ahead(
            memory, place[first:end], clock_us[first:end], next_places[u], next_probabilities[u]
        )
