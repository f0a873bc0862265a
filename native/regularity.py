"""Inter-event-interval (IEI) irregularity: Kreuz's ISI-diversity between a period's windows.

A period is a few successive windows of equal length, usually weeks. A chronology is the sorted,
distinct times of some events in one period, counted from the period's start. Window n holds
`times[starts[n]:starts[n + 1]]`. Those times and the window's two ends are its fences, which cut it
into intervals.

At each offset u into a window, take from every window the width of the interval that contains u.
The diversity c(u) is the coefficient of variation of those widths, and the irregularity is the mean
of c(u). It is 0 if the events are at the same offsets in every window.
"""

import math
from functools import lru_cache

import numpy as np

from habitus.native.shared.arrays import group_into, is_sorted, longest
from habitus.native.shared.jit import Floats, Ints, kernel

_SAMPLES = 4096
# Every batch meets much the same visits per window, so results are kept: 64 MB of widths at most.
_KEPT_WIDTHS, _KEPT_PATTERNS = 2**11, 2**15


@kernel
def _variation(widths: Floats) -> float:
    """The sample standard deviation over the mean."""
    mean = squares = 0.0
    for width in widths:
        mean += width
    mean /= len(widths)
    for width in widths:
        squares += (width - mean) ** 2
    return math.sqrt(squares / (len(widths) - 1)) / mean


@kernel
def diversity_profile(
    times: Ints, starts: Ints, window_us: int, ends: Ints, diversity: Floats
) -> int:
    """Write the step function c(u) to `ends` and `diversity`, and return its number of segments.

    The fences of all windows together cut the offsets into segments, at most len(times) + 1.
    Segment k ends at offset `ends[k]`, and c is `diversity[k]` on it. O(times * windows).
    """
    windows = len(starts) - 1
    unread = starts[:windows].copy()
    fence = np.zeros(windows, np.int64)
    widths = np.empty(windows)
    segments = at = 0
    while at < window_us:
        nearest = window_us
        for n in range(windows):
            while fence[n] == at:
                fence[n] = window_us
                if unread[n] < starts[n + 1]:
                    fence[n] = times[unread[n]] - n * window_us
                    unread[n] += 1
                widths[n] = fence[n] - at
            nearest = min(nearest, fence[n])
        ends[segments], diversity[segments] = nearest, _variation(widths)
        segments += 1
        at = nearest
    return segments


@kernel
def next_period(
    times: Ints, first: int, window_us: int, chronology: Ints, starts: Ints
) -> tuple[int, int, int]:
    """Copy the period that holds `times[first]` into `chronology` and `starts`, without repeats.

    `times` are sorted, and counted from the start of period 0. Returns the period's number, the
    position in `times` after the period, and the fewest distinct times in any of its windows.
    """
    windows = len(starts) - 1
    period = times[first] // (windows * window_us)
    origin = period * windows * window_us
    size, fewest = 0, len(times)
    for n in range(windows):
        starts[n] = size
        while first < len(times) and times[first] - origin < (n + 1) * window_us:
            if size == 0 or chronology[size - 1] != times[first] - origin:
                chronology[size] = times[first] - origin
                size += 1
            first += 1
        fewest = min(fewest, size - starts[n])
    starts[windows] = size
    return period, first, fewest


@kernel
def score_chronologies(
    local_us: Ints,
    place: Ints,
    bounds: Ints,
    window_us: int,
    windows: int,
    periods: int,
    min_visits: int,
) -> tuple[Ints, Ints, Floats]:
    """Score each (user, place, period) that has `min_visits` in every window. O(n * windows).

    `local_us` counts from the start of period 0. Returns rows of (user, place, period), their
    visits in each window, and their irregularity: the mean of c(u) over the window.
    """
    most = longest(bounds)
    capacity = len(place) // (windows * min_visits)
    keys = np.empty((capacity, 3), np.int32)
    counts = np.empty((capacity, windows), np.int32)
    scores = np.empty(capacity)
    order, place_bounds = np.empty(most, np.int32), np.empty(most + 1, np.int32)
    by_place, chronology = np.empty(most, np.int64), np.empty(most, np.int64)
    starts = np.empty(windows + 1, np.int64)
    ends, diversity = np.empty(most + 1, np.int64), np.empty(most + 1)
    scored = 0
    for u in range(len(bounds) - 1):
        own = place[bounds[u] : bounds[u + 1]]
        group_into(own, order, place_bounds[: len(own) + 1])
        for i in range(len(own)):
            by_place[i] = local_us[bounds[u] + order[i]]
        for p in range(len(own)):
            if place_bounds[p + 1] - place_bounds[p] < windows * min_visits:
                continue
            times = by_place[place_bounds[p] : place_bounds[p + 1]]
            if not is_sorted(times):  # A local clock can step back.
                times.sort()
            at = 0
            while at < len(times):
                period, at, fewest = next_period(times, at, window_us, chronology, starts)
                if fewest < min_visits or not 0 <= period < periods:
                    continue
                area, previous = 0.0, 0
                for k in range(diversity_profile(chronology, starts, window_us, ends, diversity)):
                    area += diversity[k] * (ends[k] - previous)
                    previous = ends[k]
                keys[scored, 0], keys[scored, 1], keys[scored, 2] = u, p, period
                for n in range(windows):
                    counts[scored, n] = starts[n + 1] - starts[n]
                scores[scored] = area / window_us
                scored += 1
    return keys[:scored], counts[:scored], scores[:scored]


def _interval_widths(visits: int, offset: Floats, ahead: Floats, behind: Floats) -> Floats:
    """Samples of the width of the interval around `offset`, among `visits` uniform times in [0, 1].

    `offset`, `ahead` and `behind` are uniform samples in [0, 1). The gap from the offset to the
    next time exceeds r with probability (1 - r)^visits, which `ahead` is used to invert. Given that
    gap, the other times are uniform on the rest of the window, and `behind` gives the gap back to
    the previous time in the same way.
    """
    gap_ahead = np.minimum(1 - ahead ** (1 / visits), 1 - offset)
    others = visits - (gap_ahead < 1 - offset)
    nearest_behind = (1 - gap_ahead) * (1 - behind ** (1 / np.maximum(others, 1)))
    widths: Floats = gap_ahead + np.where(others > 0, np.minimum(nearest_behind, offset), offset)
    return widths


@lru_cache(_KEPT_WIDTHS)
def _widths_in_window(visits: int, window: int, windows: int) -> Floats:
    """`_interval_widths` on the dimensions of the fixed sample that belong to one window."""
    sample = _lattice(2 * windows + 1)
    return _interval_widths(visits, sample[0], sample[1 + window], sample[1 + windows + window])


@kernel
def _mean_variation(widths: Floats) -> float:
    """The coefficient of variation of `widths[window, sample]` across windows, on average."""
    windows = len(widths)
    sums, squares = np.zeros(_SAMPLES), np.zeros(_SAMPLES)
    for n in range(windows):
        for s in range(_SAMPLES):
            sums[s] += widths[n, s]
            squares[s] += widths[n, s] * widths[n, s]
    for s in range(_SAMPLES):
        squares[s] = math.sqrt(max(windows * squares[s] / sums[s] ** 2 - 1, 0.0))
    return float(squares.mean() * math.sqrt(windows / (windows - 1)))


@lru_cache(_KEPT_PATTERNS)
def _expected(pattern: tuple[int, ...]) -> float:
    widths = [_widths_in_window(visits, n, len(pattern)) for n, visits in enumerate(pattern)]
    return _mean_variation(np.array(widths))


def random_irregularity(counts: Ints) -> Floats:
    """The expected irregularity of uniformly random times, for each row of visits per window.

    The windows' widths at one offset are independent, so the expectation is an integral in 2 *
    windows + 1 dimensions. It is estimated on one fixed sample, to within about 0.002.
    """
    counts = np.sort(counts, axis=1)
    order = np.lexsort(counts.T)
    new = np.diff(counts[order], axis=0, prepend=-1).any(axis=1)
    by_pattern = np.array([_expected(tuple(pattern)) for pattern in counts[order[new]].tolist()])
    expected = np.empty(len(counts))
    expected[order] = by_pattern[new.cumsum() - 1]
    return expected


@lru_cache(4)
def _lattice(dimensions: int) -> Floats:
    """Evenly spread points: the multiples of the square roots of the primes, modulo 1."""
    primes: list[int] = []
    candidate = 2
    while len(primes) < dimensions:
        if all(candidate % prime for prime in primes):
            primes.append(candidate)
        candidate += 1
    points: Floats = np.outer(np.sqrt(primes), np.arange(_SAMPLES) + 0.5) % 1
    return points
