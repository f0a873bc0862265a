"""Corrects the probability of each first (top-ranked) guess by the user's track record.

The ranking is too sure of people with no habits, and not sure enough of those with strict ones. A
neural network with one hidden layer of UNITS units adds a correction to the guess's log odds. Its
inputs, the SIGNS, mostly describe how the earlier guesses for this user fared.
"""

import math

import numpy as np

from habitus.native.forecast.memory import ELSEWHERE, ROWS, Memory, rough_log
from habitus.native.forecast.vectors import sum_rows
from habitus.native.shared.jit import kernel

# The first six signs are the surpluses of six sets of earlier guesses, each called a record. A
# surplus is (hits - expected hits) / (variance of the hits + 2), with older guesses fading.
# "always" is the constant 1. The four signs after the first guess's log odds are log odds too.
SIGNS = (
    "the surplus of all earlier guesses",
    "the surplus of guesses with a similar probability",
    "the surplus of guesses that named the same place",
    "the surplus of guesses after the same place",
    "the surplus of guesses after a like wait",
    "the surplus of guesses that named the same place in the same part of the day",
    "always",
    "the log odds of the first guess",
    "the log odds of somewhere else",
    "the log odds of the first guess against the other places in mind",
    "the log odds of a hit so far",
    "the log odds of a new place lately",
    "how short the history is",
    "the first visit of a day",
    "the first guess is the last place",
    "the share of the visits after the last place that went to the first guess",
)
UNITS = 16
_SIGNS, _RECORDS, _FADES = len(SIGNS), SIGNS.index("always"), 0.998
# Where each kind of record starts. Record 0 is of all guesses. Then come five by level of
# probability, six by class of wait, and six for each row of the memory.
_LEVELS, _WAITS, _PARTS = 1, 6, 12
_ROWS = _PARTS + 6 * ROWS

FIELDS = [
    # Each record's hits less expected hits, its variance, and the records of the current guess.
    ("surplus", np.float32, _ROWS),
    ("variance", np.float32, _ROWS),
    ("records", np.uint32, _RECORDS),
    ("hits", np.float32),
    ("guesses", np.float32),
    ("signs", np.float32, _SIGNS),
    ("hidden", np.float32, UNITS),
    # The hidden layer's weights, a row for each sign; the last row is the output's weights.
    ("network", np.float32, (_SIGNS + 1, UNITS)),
]


@kernel
def begin(memory: Memory) -> None:
    """Reset the track record for a new user."""
    memory.hits = memory.guesses = 0
    for record in range(_ROWS):
        memory.surplus[record] = memory.variance[record] = 0


@kernel
def _log_odds(share: float, rest: float) -> np.float32:
    return rough_log((share + 1e-3) / (max(rest, 0) + 1e-3))


@kernel
def corrected(memory: Memory, guess: int) -> float:
    """The corrected probability that the visit is to row `guess` of the memory.

    `guess` is the likeliest place after the latest call of `ranking.score`.
    """
    share, elsewhere = memory.probability[guess], memory.probability[ELSEWHERE]
    records, signs, part = memory.records, memory.signs, memory.columns[7] - memory.columns[6]
    records[0], records[1] = 0, _LEVELS + min(int(5 * share), 4)
    records[2], records[3] = _PARTS + 6 * guess, _PARTS + 6 * memory.last + 5
    records[4], records[5] = _WAITS + memory.wait, _PARTS + 6 * guess + part
    for at in range(_RECORDS):
        signs[at] = memory.surplus[records[at]] / (memory.variance[records[at]] + 2)
    signs[6], signs[7] = 1, math.log((share + 1e-4) / (1 - share + 1e-4))
    signs[8], signs[9] = (
        _log_odds(elsewhere, 1 - elsewhere),
        _log_odds(share, 1 - share - elsewhere),
    )
    signs[10] = _log_odds(memory.hits + 1, memory.guesses - memory.hits + 2)
    signs[11] = _log_odds(memory.new_lately + 1, memory.lately - memory.new_lately + 1)
    signs[12], signs[13] = 10 / (memory.guesses + 10), memory.day != memory.last_day[memory.last]
    signs[14] = guess == memory.last
    signs[15] = min(memory.counts[guess, memory.columns[6]] / memory.visits[memory.last], 1)
    sum_rows(memory.network, signs, _SIGNS, memory.hidden)
    log_odds = signs[7]
    for unit in range(UNITS):
        log_odds += memory.network[_SIGNS, unit] * max(memory.hidden[unit], np.float32(0))
    return 1 / (1 + math.exp(-log_odds))


@kernel
def note_outcome(memory: Memory, guess: int, is_hit: bool) -> None:
    """Add the outcome of the guess that was last passed to `corrected` to the track record."""
    share = memory.probability[guess]
    for at in range(_RECORDS):
        record = memory.records[at]
        memory.surplus[record] = memory.surplus[record] * _FADES + is_hit - share
        memory.variance[record] = memory.variance[record] * _FADES + share * (1 - share)
    memory.hits, memory.guesses = memory.hits * _FADES + is_hit + 1e-20, memory.guesses * _FADES + 1
