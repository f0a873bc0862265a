"""Daily itineraries in a synthetic city: a grid of blocks, each with one place of each activity.

Everything about a person is drawn from their random key alone: a kind, a home, perhaps a job,
favourite places whose use falls off as a power law, and their own hours and appetite for going out.
The city is `side` blocks wide, and its blocks are numbered row by row.
"""

import math

import numpy as np

from habitus.native.shared.chance import Keys, mix, uniform
from habitus.native.shared.jit import Ints, kernel

ACTIVITIES = ("Residence", "Community", "Entertainment", "Food", "Outdoors", "Shopping", "Travel")
HOME, WORK, ENTERTAINMENT, FOOD, OUTDOORS, SHOPPING, TRAVEL = range(len(ACTIVITIES))
KINDS = ("commuter", "local routine", "traveller", "centered", "flexible")

_SHARE, _WORKS, _COMMUTE, _OUTINGS, _CHAIN, _NOVELTY, _REACH = range(7)
# A row for each of KINDS. Commute and reach (of outings) are shares of the city's width. The higher
# the novelty, the more often an outing goes to a place that is low among the person's favourites.
_TRAITS = np.array(
    [
        # share, works, commute, outings a day, chance to go on, novelty, reach
        (0.35, 0.95, 0.35, 0.4, 0.30, 0.5, 0.06),
        (0.20, 0.90, 0.03, 0.3, 0.10, 0.2, 0.03),
        (0.12, 0.10, 0.20, 1.2, 0.15, 1.5, 0.48),
        (0.15, 0.00, 0.00, 1.9, 0.03, 1.3, 0.07),
        (0.18, 0.00, 0.06, 0.9, 0.85, 0.6, 0.07),
    ]
)
# The cumulative chances of each activity after each other one, on an outing.
_NEXT = np.cumsum(
    [
        (0, 0.04, 0.14, 0.27, 0.20, 0.29, 0.06),
        (0, 0.00, 0.20, 0.35, 0.10, 0.30, 0.05),
        (0, 0.02, 0.10, 0.58, 0.10, 0.10, 0.10),
        (0, 0.04, 0.44, 0.04, 0.13, 0.30, 0.05),
        (0, 0.02, 0.15, 0.50, 0.05, 0.23, 0.05),
        (0, 0.03, 0.15, 0.47, 0.10, 0.20, 0.05),
        (0, 0.20, 0.15, 0.35, 0.10, 0.20, 0.00),
    ],
    axis=1,
)
_LAST_HOUR = 23.5


@kernel
def _draw(stream: Keys) -> float:
    """The next uniform number in [0, 1) from `stream`, a one-element array that is advanced."""
    stream[0] += np.uint64(1)
    return uniform(mix(stream[0]), 0)


@kernel
def _normal(stream: Keys) -> float:
    return math.sqrt(-2 * math.log(1 - _draw(stream))) * math.cos(2 * math.pi * _draw(stream))


@kernel
def _block_near(block: int, distance: float, key: np.uint64, side: int) -> int:
    """A random block about `distance` from `block`, where 1 is the width of the city.

    Along an axis on which the move would leave the city, it goes the opposite way.
    """
    angle, length = 2 * math.pi * uniform(key, 0), side * distance * (0.6 + 0.6 * uniform(key, 1))
    east, north = round(length * math.cos(angle)), round(length * math.sin(angle))
    x, y = block % side, block // side
    x = x + east if 0 <= x + east < side else min(max(x - east, 0), side - 1)
    y = y + north if 0 <= y + north < side else min(max(y - north, 0), side - 1)
    return y * side + x


@kernel
def kind_of(key: np.uint64) -> int:
    """The person's position in KINDS."""
    kind, left = 0, uniform(key, 0)
    while kind < len(_TRAITS) - 1 and left >= _TRAITS[kind, _SHARE]:
        left -= _TRAITS[kind, _SHARE]
        kind += 1
    return kind


@kernel
def _live(
    key: np.uint64, days: int, side: int, presence: float, stops: list[tuple[float, int, int]]
) -> None:
    """Append one person's visits to `stops`, as (hours from the first midnight, block, activity).

    A day is recorded with probability `presence` times the person's appetite for going out.
    """
    traits, stream = _TRAITS[kind_of(key)], np.full(1, mix(key))
    home = int(_draw(stream) * side * side)
    work = _block_near(home, traits[_COMMUTE], mix(stream[0]), side)
    employed, lunches = _draw(stream) < traits[_WORKS], 0.1 + 0.15 * _draw(stream)
    rises, punctuality = 7.3 + 0.7 * _normal(stream), 0.05 + 0.6 * _draw(stream) ** 2
    appetite = math.exp(0.6 * _normal(stream))
    for day in range(days):
        if _draw(stream) >= presence * appetite:
            continue
        midnight, weekend = 24.0 * day, day % 7 >= 5
        hour = max(rises + 2 * weekend + punctuality * (1 + weekend) * _normal(stream), 5.1)
        if employed or day == 0:
            stops.append((midnight + hour, home, HOME))
        activity = HOME
        if employed and not weekend:
            hour += 0.4 + 2 * traits[_COMMUTE]
            stops.append((midnight + hour, work, WORK))
            if _draw(stream) < lunches:
                stops.append((midnight + hour + 3.8 + 0.4 * _draw(stream), work, FOOD))
                stops.append((midnight + hour + 4.7 + 0.3 * _draw(stream), work, WORK))
            hour, activity = hour + 8 + punctuality * abs(_normal(stream)), WORK
        outings = int(traits[_OUTINGS] * appetite * (1 + weekend) + _draw(stream))
        pause = 1.0 if activity == WORK else min(9 / (outings + 0.5), 6)
        for _ in range(outings):
            hour += 0.3 + pause * _draw(stream)
            while hour < _LAST_HOUR - 1:
                activity = min(int((_NEXT[activity] <= _draw(stream)).sum()), TRAVEL)
                rank = int((1 - _draw(stream)) ** -traits[_NOVELTY]) % 1000
                favourite = mix(key + np.uint64(rank * len(ACTIVITIES) + activity))
                stops.append(
                    (midnight + hour, _block_near(home, traits[_REACH], favourite, side), activity)
                )
                hour += 0.4 + _draw(stream)
                if _draw(stream) >= traits[_CHAIN]:
                    break
            if activity != HOME:
                activity = HOME
                stops.append((midnight + hour, home, HOME))
        if activity != HOME:
            stops.append((midnight + hour + 0.4 + 2 * traits[_COMMUTE], home, HOME))


@kernel
def itineraries(keys: Keys, days: int, side: int, presence: float) -> Ints:
    """Rows of person, second from the first Monday's midnight, block and activity. O(rows)."""
    stops = [(0.0, 0, 0)]
    stops.clear()
    ends = np.empty(len(keys), np.int64)
    for person, key in enumerate(keys):
        _live(key, days, side, presence, stops)
        ends[person] = len(stops)
    rows = np.empty((len(stops), 4), np.int64)
    person = 0
    for row, (hour, block, activity) in enumerate(stops):
        while ends[person] <= row:
            person += 1
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = (
            person,
            hour * 3600,
            block,
            activity,
        )
    return rows
