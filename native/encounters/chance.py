"""P-values for a pair's meetings at a fixed interval.

A snapshot is a slot of time, such as a day. A run is a series of `support` snapshots, `period`
apart, in all of which the pair meets. A stratum is a class of snapshots, such as weekdays.

Under the null model, a pair meets in as many snapshots of each stratum as it really did. They fall
anywhere in the pair's stretch, more often where more data was recorded. The stretch is the time
from one mean gap before the pair's first meeting to one mean gap after its last.
"""

from typing import NamedTuple

import numpy as np

from habitus.native.shared.jit import Floats, Ints, as_int, kernel


class Odds(NamedTuple):
    """The null model's parameters for each snapshot and each period."""

    # Each snapshot's stratum.
    stratum: Ints
    # The relative probability of a meeting in each snapshot; 0 where there is no data.
    weight: Floats
    # Totals over all earlier snapshots, of shape (snapshots + 1, strata, 2): the sum of their
    # weights, and how many of them have data.
    before: Floats
    # Each period's share of the significance level, from period 1. The shares add up to 1, which
    # corrects for searching many periods (a weighted Bonferroni correction).
    search: Floats


@kernel
def _stretch(own: Ints, odds: Odds, counts: Ints) -> tuple[int, int]:
    """The first snapshot of the pair's stretch, and the snapshot after its last.

    `own` are the sorted snapshots in which the pair meets. `counts` is filled with their number in
    each stratum.
    """
    counts[:] = 0
    for snapshot in own:
        counts[odds.stratum[snapshot]] += 1
    gap = (own[-1] - own[0]) // (len(own) - 1)
    return max(own[0] - gap, 0), min(own[-1] + gap + 1, len(odds.weight))


@kernel
def _p_of_run(
    run: tuple[int, int, int], stretch: tuple[int, int], counts: Ints, taken: Ints, odds: Odds
) -> float:
    """The p-value of the run (first, period, support), which may exceed 1. O(support).

    It is the probability of meeting in all the run's snapshots, times the number of snapshots at
    which such a run could start, divided by the period's share in `odds.search`. `stretch` and
    `counts` come from `_stretch`, and `taken` is scratch space.
    """
    (first, period, support), (low, high) = run, stretch
    taken[:] = 0
    chance = 1.0
    for snapshot in range(first, first + support * period, period):
        stratum = odds.stratum[snapshot]
        weight = odds.before[high, stratum, 0] - odds.before[low, stratum, 0]
        with_data = odds.before[high, stratum, 1] - odds.before[low, stratum, 1]
        room = min(with_data, weight / odds.weight[snapshot]) - taken[stratum]
        left = counts[stratum] - taken[stratum]
        chance *= left / max(room, left)
        taken[stratum] += 1
    return float(chance * (high - low - (support - 1) * period) / odds.search[period - 1])


@kernel
def pair_p_values(snapshots: Ints, bounds: Ints, min_support: int, odds: Odds) -> Floats:
    """The smallest p-value among each pair's runs of at least `min_support` snapshots.

    Each slice of `snapshots` lists, in order, those in which one pair meets. The result is 1 for a
    pair with no such run, and NaN for a pair that meets in fewer than `min_support` snapshots.
    O(snapshots * periods).
    """
    p_values = np.full(len(bounds) - 1, np.nan)
    counts, taken = (
        np.empty(odds.before.shape[1], np.int64),
        np.empty(odds.before.shape[1], np.int64),
    )
    present = np.full(len(odds.weight) + len(odds.search), -1)
    for pair in range(len(p_values)):
        own = snapshots[bounds[pair] : bounds[pair + 1]]
        if len(own) < min_support:
            continue
        stretch, least = _stretch(own, odds, counts), 1.0
        for snapshot in own:
            present[snapshot] = pair
        for period in range(1, len(odds.search) + 1):
            for first in own:
                if first >= period and present[first - period] == pair:
                    continue
                support = 1
                while present[first + support * period] == pair:
                    support += 1
                if support >= min_support:
                    run = first, period, support
                    least = min(least, _p_of_run(run, stretch, counts, taken, odds))
        p_values[pair] = least
    return p_values


@kernel
def unlikely_edges(
    presence: tuple[Ints, Ints], pecs: Ints, edges: Ints, period: int, odds: Odds, level: float
) -> Ints:
    """For each periodic encounter community (PEC), how many of its edges have a p-value <= `level`.

    An edge is a pair, and its p-value is that of the PEC's run. `presence` is each pair's snapshots
    and their bounds. `pecs` has rows of (first snapshot, support, number of edges), and `edges`
    lists the edges of each PEC in turn. An entry of -1 in `edges` is skipped: the caller already
    knows that its p-value is above `level`.
    """
    snapshots, bounds = presence
    counts, taken = (
        np.empty(odds.before.shape[1], np.int64),
        np.empty(odds.before.shape[1], np.int64),
    )
    found, at = np.zeros(len(pecs), np.int64), 0
    for pec in range(len(pecs)):
        run = as_int(pecs[pec, 0]), period, as_int(pecs[pec, 1])
        for edge in edges[at : at + pecs[pec, 2]]:
            if edge >= 0:
                stretch = _stretch(snapshots[bounds[edge] : bounds[edge + 1]], odds, counts)
                found[pec] += _p_of_run(run, stretch, counts, taken, odds) <= level
        at += pecs[pec, 2]
    return found
