"""An online log-linear ranking of the memory's rows: its places, and "somewhere else".

A row's score is a weighted sum of the logarithms of its FEATURES, and the probabilities are the
softmax of the scores. The weights are a fixed matrix times a vector of inputs with two parts: the
SITUATION, and the errors that the forecast has made so far in each feature for this user. Through
the second part the ranking learns who keeps to a timetable, who visits places in a fixed order, and
who does neither.
"""

import math

import numpy as np

from habitus.model.units import DAY_US, HOUR_US, MINUTE_US
from habitus.native.forecast.memory import CONTEXTS, ELSEWHERE, ROWS, Memory, rough_log
from habitus.native.forecast.vectors import sum_rows
from habitus.native.shared.jit import kernel

FEATURES = (
    *(f"how much commoner it is {context}" for context in CONTEXTS),
    "its visits",
    "its recent visits",
    "hours since its last visit",
    "visits since its last visit",
    "how far the time of day is from that of its last visit",
    "it is somewhere else",
    "it is the last place",
    "it is the last place but one",
    "it was visited today",
    "it was visited once",
    "days since its last visit",
    "it followed the last place the last time",
    "it came last after a wait like this one",
    "its visits after the last place",
    "its visits at about this hour",
)
SITUATION = (
    "always",
    "visits so far",
    "hours since the last visit",
    "a wait of under ten minutes",
    "the first visit of a day",
    "odds of a new place lately",
    "odds of the same place again lately",
    "visits to the last place",
    "places so far",
    "the last place was new",
)
_CONTEXTS, _FEATURES, _SITUATION = len(CONTEXTS), len(FEATURES), len(SITUATION)
INPUTS = _SITUATION + _FEATURES
FIELDS = [
    ("errors", np.float32, _FEATURES),
    ("inputs", np.float32, INPUTS),
    ("weights", np.float32, _FEATURES),
    ("features", np.float32, (ROWS, _FEATURES)),
    ("probability", np.float32, ROWS),
    ("matrix", np.float32, (INPUTS, _FEATURES)),
]
# Beyond these, more visits or places make no difference to the situation.
_MANY_VISITS, _MANY = 424, 155
# Each context's counts are smoothed with this many imaginary visits, which are divided among the
# places in proportion to their visits overall.
_SMOOTHING = 4
# The summed errors are multiplied by _ERROR_FADES at each visit. As inputs they are divided by
# 2 sqrt(visits + _PRIOR_VISITS), for up to 500 visits, and clipped to +-_LARGEST_ERROR.
_ERROR_FADES, _PRIOR_VISITS, _LARGEST_ERROR = 0.998, 15, np.float32(3)


@kernel
def _weigh(memory: Memory) -> None:
    """Fill in `memory.inputs` and `memory.weights` for the visit last passed to `look_at`."""
    inputs, lately = memory.inputs, memory.lately
    inputs[0] = 1
    inputs[1] = (rough_log(min(memory.seen, _MANY_VISITS)) - 3.5) / 2
    inputs[2] = (rough_log(min(memory.wait_us / HOUR_US, 1000) + 0.05) - 1) / 2
    inputs[3] = memory.wait_us < 10 * MINUTE_US
    inputs[4] = memory.day != memory.last_day[memory.last]
    inputs[5] = rough_log((memory.new_lately + 1) / (lately - memory.new_lately + 1)) / 2
    inputs[6] = rough_log((memory.again_lately + 0.2) / (lately - memory.again_lately + 1)) / 2 + 1
    inputs[7] = rough_log(min(memory.visits[memory.last], _MANY)) / 2 - 0.5
    inputs[8] = rough_log(min(memory.known, _MANY)) / 2 - 1
    inputs[9] = memory.visits[memory.last] == 1
    scale = np.float32(0.5 / math.sqrt(min(memory.seen, 500) + _PRIOR_VISITS))
    for f in range(_FEATURES):
        inputs[_SITUATION + f] = min(max(memory.errors[f] * scale, -_LARGEST_ERROR), _LARGEST_ERROR)
    sum_rows(memory.matrix, inputs, INPUTS, memory.weights)


@kernel
def score(memory: Memory, clock_us: int) -> None:
    """Fill in each row's features and probability for the visit last passed to `look_at`.

    O(rows * features).
    """
    _weigh(memory)
    features, probability, top = memory.features, memory.probability, np.float32(-np.inf)
    for row in range(memory.rows):
        visits, since_us = memory.visits[row], abs(clock_us - memory.last_us[row])
        lift = np.float32(memory.seen / _SMOOTHING) / visits
        for f in range(_CONTEXTS):
            features[row, f] = memory.counts[row, memory.columns[f]] * lift + np.float32(1)
        in_day = np.uint64(since_us) % np.uint64(DAY_US) * (1 / DAY_US)
        features[row, _CONTEXTS] = visits
        features[row, _CONTEXTS + 1] = memory.recent[row] + np.float32(0.1)
        features[row, _CONTEXTS + 2] = min(since_us * (1 / HOUR_US), 48) + 0.5
        features[row, _CONTEXTS + 3] = memory.seen - memory.last_visit[row]
        features[row, _CONTEXTS + 4] = 24 * min(in_day, 1 - in_day) + 0.5
        features[row, _CONTEXTS + 5] = 1 + 3 * (row == ELSEWHERE)
        features[row, _CONTEXTS + 6] = 1 + 3 * (row == memory.last)
        features[row, _CONTEXTS + 7] = 1 + 3 * (row == memory.before)
        features[row, _CONTEXTS + 8] = 1 + 3 * (memory.day == memory.last_day[row])
        features[row, _CONTEXTS + 9] = 1 + 3 * (visits == 1)
        features[row, _CONTEXTS + 10] = since_us * (1 / DAY_US) + 2
        features[row, _CONTEXTS + 11] = 1 + 3 * (row == memory.successor[memory.last])
        features[row, _CONTEXTS + 12] = 1 + 3 * (row == memory.after_wait[memory.wait])
        features[row, _CONTEXTS + 13] = memory.counts[row, memory.columns[6]] + np.float32(0.25)
        features[row, _CONTEXTS + 14] = memory.counts[row, memory.columns[0]] + np.float32(0.25)
    every_feature = features.reshape(ROWS * _FEATURES)
    for at in range(np.uint64(memory.rows * _FEATURES)):
        every_feature[at] = rough_log(every_feature[at])
    for row in range(memory.rows):
        even = odd = np.float32(0)
        for f in range(0, _FEATURES, 2):
            even += memory.weights[f] * features[row, f]
            odd += memory.weights[f + 1] * features[row, f + 1]
        probability[row] = even + odd
        top = max(top, probability[row])
    total = np.float32(0)
    for row in range(memory.rows):
        probability[row] = np.exp(max(probability[row] - top, np.float32(-30)))
        total += probability[row]
    for row in range(memory.rows):
        probability[row] /= total


@kernel
def first_guess(memory: Memory) -> int:
    """The row with the highest probability, leaving out "somewhere else"."""
    guess = 1
    for row in range(2, memory.rows):
        guess = row if memory.probability[row] > memory.probability[guess] else guess
    return guess


@kernel
def learn(memory: Memory, actual: int) -> int:
    """Update the user's errors, and return how many places were ranked above the row `actual`.

    A visit's error is the probability-weighted mean of the rows' features, less the features of
    `actual`. It overwrites `memory.weights`, where the fitting of the matrix reads it.
    """
    ahead, odds = 0, memory.probability[actual]
    for row in range(1, memory.rows):
        own = memory.probability[row]
        ahead += (own > odds) | ((own == odds) & (row < actual))
    sum_rows(memory.features, memory.probability, memory.rows, memory.weights)
    for f in range(_FEATURES):
        memory.weights[f] -= memory.features[actual, f]
        memory.errors[f] = memory.errors[f] * np.float32(_ERROR_FADES) + memory.weights[f]
    return ahead
