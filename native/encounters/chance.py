"""How often chance would put a pair's meetings at a fixed interval.

By chance, a pair keeps its number of snapshots in each stratum, such as weekdays and weekends, and
they fall anywhere in its own stretch of time, more often where more was recorded. That stretch
reaches one mean gap beyond its first and last meeting.
"""

from typing import NamedTuple

import numpy as np

from habitus.native.shared.jit import Floats, Ints, as_int, kernel


class Odds(NamedTuple):
    """What chance knows of each snapshot and each period."""

    stratum: Ints
    # How likely a meeting is in each snapshot; 0 where there is no data.
    weight: Floats
    # Before each snapshot, the summed weights and the snapshots with data: (snapshot, stratum, 2).
    before: Floats
    # Each period's share of the search, from period 1. They add up to 1.
    search: Floats


@kernel
def _stretch(own: Ints, odds: Odds, counts: Ints) -> tuple[int, int]:
    """The pair's first snapshot and the one after its last. `counts` become its meetings."""
    counts[:] = 0
    for snapshot in own:
        counts[odds.stratum[snapshot]] += 1
    gap = (own[-1] - own[0]) // (len(own) - 1)
    return max(own[0] - gap, 0), min(own[-1] + gap + 1, len(odds.weight))


@kernel
def _p_of_run(
    run: tuple[int, int, int], stretch: tuple[int, int], counts: Ints, taken: Ints, odds: Odds
) -> float:
    """The chance of so long a run (first, period, support), times the ways to look for one."""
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
    """The p-value of each pair's least likely run; NaN if it meets too seldom to have one.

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
    """For each PEC (first, support, size), how many of its edges have a p-value up to `level`.

    `edges` lists each PEC's in turn. Edge -1 is known to have none.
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
