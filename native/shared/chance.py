"""Random numbers keyed by user, so that no draw depends on how users are batched."""

import numpy as np
from numpy.typing import NDArray

from habitus.model.units import DAY_US, FIRST_MONDAY_US, HOUR_US, MINUTE_US, WEEKDAYS
from habitus.native.shared.jit import Flags, Floats, Ints, kernel

Keys = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SWAPS_PER_VALUE = 6
# Events that follow each other within this time are a burst.
_BURST_US = 30 * MINUTE_US


@kernel
def mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function: a bijection that scatters neighbouring states."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def uniform(key: np.uint64, draw: int) -> float:
    """Draw number `draw` of the stream `key`, in [0, 1)."""
    return float(mix(key + _GOLDEN * np.uint64(draw + 1)) >> np.uint64(11)) / 2.0**53


@kernel
def uniforms(keys: Keys, count: int) -> Floats:
    """The first `count` draws of each stream: (key, draw)."""
    draws = np.empty((len(keys), count))
    for row, key in enumerate(keys):
        for draw in range(count):
            draws[row, draw] = uniform(key, draw)
    return draws


@kernel
def text_keys(text: NDArray[np.uint8], bounds: Ints, seed: int) -> Keys:
    """One stream key for each text. O(bytes)."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for u in range(len(keys)):
        key = mix(np.uint64(seed) + _GOLDEN)
        for i in range(bounds[u], bounds[u + 1]):
            key = mix((key ^ np.uint64(text[i])) + _GOLDEN)
        keys[u] = key
    return keys


@kernel
def _count(pair: tuple[int, int], value: int) -> int:
    return int(pair[0] == value) + int(pair[1] == value)


@kernel
def _swap_keeping_repeats(padded: Ints, key: np.uint64) -> None:
    """Swap random pairs of all but the first and the last value, which equal no other.

    Whether a swap stands is as likely as not, so it is settled by arithmetic and not by a branch.
    """
    size, one, half = np.uint64(len(padded) - 2), np.uint64(1), np.uint64(32)
    for _ in range(_SWAPS_PER_VALUE * (len(padded) - 2)):
        key += _GOLDEN
        bits = mix(key)
        i, j = one + ((bits >> half) * size >> half), one + ((bits << half >> half) * size >> half)
        a, b = padded[i], padded[j]
        # The neighbours of each. Where the two are neighbours, each keeps the other beside it.
        beside_i = padded[i - one], padded[i + one]
        beside_j = padded[j - one], padded[j + one]
        gained = _count(beside_i, b) + _count(beside_j, a) - 2 * ((i == j + one) | (j == i + one))
        change = (b - a) * (gained == _count(beside_i, a) + _count(beside_j, b))
        padded[i], padded[j] = a + change, b - change


@kernel
def shuffled(values: Ints, bounds: Ints, keys: Keys, keeps_repeats: Flags) -> Ints:
    """Each slice in a random order. O(n).

    The order is uniform (Fisher and Yates) unless the slice `keeps_repeats`. Then random pairs are
    swapped, wherever that leaves as many values equal to the one before them. None is negative.
    """
    result, padded = values.copy(), np.full(len(values) + 2, -1, np.int32)
    for u in range(len(keys)):
        own = result[bounds[u] : bounds[u + 1]]
        if not keeps_repeats[u]:
            for i in range(1, len(own)):
                j = int(uniform(keys[u], i) * (i + 1))
                own[i], own[j] = own[j], own[i]
            continue
        for i in range(len(own)):
            padded[i + 1] = own[i]
        padded[len(own) + 1] = -1
        _swap_keeping_repeats(padded[: len(own) + 2], keys[u])
        for i in range(len(own)):
            own[i] = padded[i + 1]
    return result


def hourly_odds(events: Floats | Ints, days_with_data: Ints, days: range) -> Floats:
    """How likely an event is before each hour of some days, and before their end, up to a factor.

    `events` are counted by hour of the week, and days from 1970. Weekdays are averaged, and so are
    the days of the weekend. What is left is the daily cycle, with nothing that tells a Tuesday from
    a Thursday. A day with no data gets no event.
    """
    cycle = events.reshape(-1, 24) / max(events.sum(), 1) + 1e-9
    cycle[:WEEKDAYS], cycle[WEEKDAYS:] = cycle[:WEEKDAYS].mean(0), cycle[WEEKDAYS:].mean(0)
    day = np.arange(days.start, days.stop)
    weights = cycle[(day - FIRST_MONDAY_US // DAY_US) % 7] * np.isin(day, days_with_data)[:, None]
    odds: Floats = np.append(0, weights.cumsum())
    return odds


@kernel
def redrawn_times(time_us: Ints, bounds: Ints, keys: Keys, window_us: int, odds: Floats) -> Ints:
    """Each time drawn anew within its own window, by `hourly_odds` that begin at time 0. O(n).

    Times rise within a slice, and windows are whole hours. A burst moves as one, and wraps around
    its window.
    """
    result, hours = np.empty(len(time_us), np.int64), window_us // HOUR_US
    for u in range(len(keys)):
        start_us = shift_us = 0
        for i in range(bounds[u], bounds[u + 1]):
            is_first = i == bounds[u] or time_us[i] >= start_us + window_us
            if is_first or time_us[i] - time_us[i - 1] > _BURST_US:
                start_us = time_us[i] - time_us[i] % window_us
                own = odds[start_us // HOUR_US :][: hours + 1]
                drawn = own[0] + uniform(keys[u], i - bounds[u]) * (own[-1] - own[0])
                hour = np.searchsorted(own[:-1], drawn, "right") - 1
                part = (drawn - own[hour]) / max(own[hour + 1] - own[hour], 1e-15)
                shift_us = start_us + int((hour + part) * HOUR_US) - time_us[i]
            result[i] = start_us + (time_us[i] + shift_us - start_us) % window_us
    return result
