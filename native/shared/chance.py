"""Random numbers keyed by user, so that no draw depends on how users are batched."""

import numpy as np
from numpy.typing import NDArray

from habitus.model.units import FIRST_MONDAY_US, HOUR_US, MINUTE_US, WEEK_HOURS, WEEKDAYS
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
def _repeats_beside(values: Ints, i: int, j: int) -> int:
    """How many pairs of equal neighbours hold position i or the later position j."""
    repeats = int(values[i] == values[i + 1])
    repeats += i > 0 and values[i - 1] == values[i]
    repeats += j > i + 1 and values[j - 1] == values[j]
    repeats += j + 1 < len(values) and values[j] == values[j + 1]
    return repeats


@kernel
def shuffled(values: Ints, bounds: Ints, keys: Keys, keeps_repeats: Flags) -> Ints:
    """Each slice in a random order. O(n).

    The order is uniform (Fisher and Yates) unless the slice `keeps_repeats`. Then random pairs are
    swapped, wherever that leaves as many values equal to the one before them.
    """
    result = values.copy()
    for u in range(len(keys)):
        own = result[bounds[u] : bounds[u + 1]]
        if not keeps_repeats[u]:
            for i in range(1, len(own)):
                j = int(uniform(keys[u], i) * (i + 1))
                own[i], own[j] = own[j], own[i]
            continue
        for draw in range(_SWAPS_PER_VALUE * len(own)):
            i = int(uniform(keys[u], 2 * draw) * len(own))
            j = int(uniform(keys[u], 2 * draw + 1) * len(own))
            if own[i] != own[j]:
                i, j = min(i, j), max(i, j)
                before = _repeats_beside(own, i, j)
                own[i], own[j] = own[j], own[i]
                if _repeats_beside(own, i, j) != before:
                    own[i], own[j] = own[j], own[i]
    return result


def daily_cycle(events: Floats | Ints) -> Floats:
    """From the events in each hour of the week, the share that comes before each hour and after.

    Weekdays are averaged, and so are the days of the weekend. What is left is the daily cycle,
    with nothing that tells a Tuesday from a Thursday.
    """
    days = events.reshape(-1, 24) + 1e-6
    days[:WEEKDAYS], days[WEEKDAYS:] = days[:WEEKDAYS].mean(axis=0), days[WEEKDAYS:].mean(axis=0)
    shares: Floats = np.append(0, days.cumsum()) / days.cumsum()[-1]
    return shares


@kernel
def _weeks_until(clock_us: int, cycle: Floats) -> float:
    """The weeks' worth of events from the first Monday of 1970 until a whole hour."""
    weeks, hour = divmod((clock_us - FIRST_MONDAY_US) // HOUR_US, WEEK_HOURS)
    return float(weeks + cycle[hour])


@kernel
def _clock_after(weeks: float, cycle: Floats) -> int:
    """The inverse of `_weeks_until`."""
    hour = np.searchsorted(cycle, weeks % 1, "right") - 1
    part = (weeks % 1 - cycle[hour]) / (cycle[hour + 1] - cycle[hour])
    return int(
        FIRST_MONDAY_US + (int(weeks // 1) * WEEK_HOURS + hour) * HOUR_US + int(part * HOUR_US)
    )


@kernel
def redrawn_times(
    clock_us: Ints, bounds: Ints, keys: Keys, origin_us: int, window_us: int, cycle: Floats
) -> Ints:
    """Each time drawn anew within its own window, as often at each hour as in `daily_cycle`. O(n).

    Times rise within a slice, and windows are whole days from `origin_us`. A burst moves as one,
    and wraps around its window.
    """
    result = np.empty(len(clock_us), np.int64)
    for u in range(len(keys)):
        start_us = shift_us = 0
        for i in range(bounds[u], bounds[u + 1]):
            is_first = i == bounds[u] or clock_us[i] >= start_us + window_us
            if is_first or clock_us[i] - clock_us[i - 1] > _BURST_US:
                start_us = clock_us[i] - (clock_us[i] - origin_us) % window_us
                low, high = _weeks_until(start_us, cycle), _weeks_until(start_us + window_us, cycle)
                drawn = low + uniform(keys[u], i - bounds[u]) * (high - low)
                shift_us = _clock_after(drawn, cycle) - clock_us[i]
            result[i] = start_us + (clock_us[i] + shift_us - start_us) % window_us
    return result
