"""Entropies in bits, and the upper bounds on predictability that Fano's inequality gives."""

import math

import numpy as np

from habitus.model.units import WEEK_HOURS
from habitus.native.shared.arrays import group_into, longest
from habitus.native.shared.jit import Floats, Ints, as_int, kernel

# Fractions are summed as integer multiples of 1 / FIXED_POINT, so that the order of addition does
# not change the sum.
FIXED_POINT = 2**32
_MEMO_SLOTS = 4096
_TABULATED = 1024


@kernel
def fano(entropy: float, places: int) -> float:
    """The highest possible share p of right guesses, given an entropy in bits and N places.

    p is the solution in [1/N, 1] of H(p) + (1 - p) log2(N - 1) = entropy, where H is the binary
    entropy. It is found by Newton's method.
    """
    if math.isnan(entropy):
        return np.nan
    if places == 1 or entropy <= 0:
        return 1.0
    # The curve is flat at log N, where the entropy's rounding error would be magnified.
    if entropy >= math.log2(places) - 1e-12:
        return 1 / places
    others = math.log2(places - 1)
    miss = (1 - 1 / places) * (1 - math.sqrt(1 - entropy / math.log2(places)))
    for _ in range(60):
        log_hit = math.log2(1 - miss)
        slope = others + log_hit - math.log2(miss)
        step = (miss * slope - log_hit - entropy) / slope
        miss = miss - step if step < miss else miss / 4
        if abs(step) < 1e-9:
            break
    return 1 - miss


@kernel
def predictabilities(entropies: Floats, places: Ints) -> Floats:
    """`fano` for each user."""
    result = np.empty(len(places))
    for u in range(len(places)):
        result[u] = fano(entropies[u], as_int(places[u]))
    return result


@kernel
def _count_log_counts(most: int) -> Floats:
    """A table of c log2 c for each c from 0 to `most`."""
    table = np.zeros(most + 1)
    for count in range(2, most + 1):
        table[count] = count * math.log2(count)
    return table


@kernel
def _count_log_count(count: int, table: Floats) -> float:
    return float(table[count]) if count < len(table) else count * math.log2(count)


@kernel
def shannon_entropies(place: Ints, bounds: Ints, places: Ints) -> Floats:
    """-sum p log p over each user's places, which are numbered below `places[u]`. O(n)."""
    most = longest(bounds)
    table = _count_log_counts(min(most, _TABULATED))
    counts = np.zeros(most, np.int32)
    entropies = np.empty(len(places))
    for u in range(len(places)):
        n = bounds[u + 1] - bounds[u]
        for i in range(bounds[u], bounds[u + 1]):
            counts[place[i]] += 1
        total = _count_log_count(as_int(n), table)
        for p in range(places[u]):
            total -= _count_log_count(as_int(counts[p]), table)
            counts[p] = 0
        entropies[u] = total / n
    return entropies


@kernel
def _slot_pi(place: Ints, counts: Ints, count_log_count: Ints, memo: Ints) -> int:
    """`fano` of the Shannon entropy of one slot's visits, as a multiple of 1 / FIXED_POINT.

    `counts` is scratch space that is all zeros before and after. `count_log_count` is c log2 c in
    fixed point. `memo` caches results, since the same few patterns of counts keep recurring.
    """
    for p in place:
        counts[p] += 1
    n, places, total, most = len(place), 0, 0, 0
    for p in place:
        places += counts[p] > 0
        total += count_log_count[counts[p]]
        most = max(most, counts[p])
        counts[p] = 0
    if most * places == n:
        return FIXED_POINT // places
    at = (total + total // 65521 + n * 131 + places * 8191) & (_MEMO_SLOTS - 1)
    if memo[at, 0] != n or memo[at, 1] != places or memo[at, 2] != total:
        entropy = (count_log_count[n] - total) / n / FIXED_POINT
        memo[at, 0], memo[at, 1], memo[at, 2] = n, places, total
        memo[at, 3] = round(fano(entropy, places) * FIXED_POINT)
    return int(memo[at, 3])


@kernel
def add_slot_predictabilities(
    hour: Ints, place: Ints, bounds: Ints, bin_hours: Ints, group: Ints, min_visits: int, sums: Ints
) -> None:
    """Add each user's predictability in each slot of the week to the sums of that user's `group`.

    `hour` is each visit's hour of the week. For each width w, the week is cut into slots of
    `bin_hours[w]` hours. `sums[group, w, slot]` holds two numbers: the users with at least
    `min_visits` in the slot, and the fixed-point sum of their predictabilities. Each predictability
    is `fano` of the Shannon entropy and number of places within the slot. O(n * widths).
    """
    most = longest(bounds)
    count_log_count = (_count_log_counts(most) * FIXED_POINT + 0.5).astype(np.int64)
    counts = np.zeros(most, np.int32)
    memo = np.zeros((_MEMO_SLOTS, 4), np.int64)
    by_hour = np.empty(most, np.int32)
    starts = np.empty(WEEK_HOURS + 1, np.int32)
    # A wider slot often has just the visits of a narrower one. These hold, by a slot's first
    # visit, where the latest such slot ended and what it scored.
    known_last, known_pi = np.empty(most, np.int32), np.empty(most, np.int64)
    for u in range(len(bounds) - 1):
        group_into(hour[bounds[u] : bounds[u + 1]], by_hour, starts)
        for i in range(bounds[u + 1] - bounds[u]):
            by_hour[i], known_last[i] = place[bounds[u] + by_hour[i]], 0
        for w, width in enumerate(bin_hours):
            for slot in range(WEEK_HOURS // width):
                first, last = starts[slot * width], starts[(slot + 1) * width]
                if last - first >= min_visits:
                    if known_last[first] != last:
                        own, known_last[first] = by_hour[first:last], last
                        known_pi[first] = _slot_pi(own, counts, count_log_count, memo)
                    sums[group[u], w, slot, 0] += 1
                    sums[group[u], w, slot, 1] += known_pi[first]
