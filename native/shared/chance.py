"""Random numbers keyed by user, so that no draw depends on how users are batched.

A key is a 64-bit number that identifies a stream of random numbers. Each draw is a function of the
key and the draw's number alone.
"""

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
    """The first `count` draws of each key's stream, as an array of shape (key, draw)."""
    draws = np.empty((len(keys), count))
    for row, key in enumerate(keys):
        for draw in range(count):
            draws[row, draw] = uniform(key, draw)
    return draws


@kernel
def text_keys(text: NDArray[np.uint8], bounds: Ints, seed: int) -> Keys:
    """Hash each text, a slice of the bytes `text`, with `seed` into a stream key. O(bytes)."""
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
    """Shuffle in place by random swaps that keep the number of equal adjacent values unchanged.

    The first and last elements of `padded` are sentinels, which equal no real value and never move.
    The processor cannot predict whether a swap is accepted, so arithmetic replaces that branch.
    """
    size, one, half = np.uint64(len(padded) - 2), np.uint64(1), np.uint64(32)
    for _ in range(_SWAPS_PER_VALUE * (len(padded) - 2)):
        key += _GOLDEN
        bits = mix(key)
        i, j = one + ((bits >> half) * size >> half), one + ((bits << half >> half) * size >> half)
        a, b = padded[i], padded[j]
        # If i and j are adjacent, a and b stay beside each other; `gained` corrects for that.
        beside_i = padded[i - one], padded[i + one]
        beside_j = padded[j - one], padded[j + one]
        gained = _count(beside_i, b) + _count(beside_j, a) - 2 * ((i == j + one) | (j == i + one))
        change = (b - a) * (gained == _count(beside_i, a) + _count(beside_j, b))
        padded[i], padded[j] = a + change, b - change


@kernel
def shuffled(values: Ints, bounds: Ints, keys: Keys, keeps_repeats: Flags) -> Ints:
    """A copy of `values`, which must not be negative, with each slice in a random order. O(n).

    Slice u is shuffled with `keys[u]`, uniformly (Fisher and Yates) unless `keeps_repeats[u]`. In
    that case random pairs are swapped, but only where the number of values that equal their
    predecessor stays the same.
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


def cumulative_hour_weights(events: Floats | Ints, days_with_data: Ints, days: range) -> Floats:
    """The cumulative, unnormalised probability of an event over the hours of `days`.

    Entry h is the total weight before hour h, so there are 24 * len(days) + 1 entries. `events` are
    counts by hour of the week, and days are numbered from 1970. The five weekdays are averaged, and
    so are the two days of the weekend. That keeps the daily cycle, but nothing that tells a Tuesday
    from a Thursday. A day that is not in `days_with_data` has weight 0.
    """
    cycle = events.reshape(-1, 24) / max(events.sum(), 1) + 1e-9
    cycle[:WEEKDAYS], cycle[WEEKDAYS:] = cycle[:WEEKDAYS].mean(0), cycle[WEEKDAYS:].mean(0)
    day = np.arange(days.start, days.stop)
    weights = cycle[(day - FIRST_MONDAY_US // DAY_US) % 7] * np.isin(day, days_with_data)[:, None]
    odds: Floats = np.append(0, weights.cumsum())
    return odds


@kernel
def redrawn_times(time_us: Ints, bounds: Ints, keys: Keys, window_us: int, odds: Floats) -> Ints:
    """Move each time to a random time in the same window, distributed as `odds` says. O(n).

    Windows are successive spans of `window_us`, a whole number of hours, from time 0. `odds` comes
    from `cumulative_hour_weights` and also begins at time 0. Each slice's times must be sorted. All
    events of a burst are shifted by the same amount, and wrap around the end of their window.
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
