"""Regular encounter communities (RECs): groups whose pairs meet at the same time every week.

Time is cut into periods of a few windows, and a window is a week; `native.regularity` defines
chronologies and their diversity. A pair's mask is the times of the week at which it meets
regularly: sorted, disjoint intervals [from, to), in microseconds from the start of the window. A
REC is a connected component of the edges (pairs) whose masks all cover some instant.
"""

from typing import NamedTuple

import numpy as np

from habitus.native.regularity import diversity_profile, next_period
from habitus.native.shared.arrays import group_into, is_sorted, longest
from habitus.native.shared.chance import mix
from habitus.native.shared.jit import Floats, Ints, kernel


class MaskRules(NamedTuple):
    """How time is cut into windows and periods, and which encounters count as regular.

    An encounter is regular if the diversity just before or after its start is at most
    `max_diversity`, and every window has a start within `tolerance_us` of the same offset. The mask
    covers `half_width_us` on each side of such a start.
    """

    window_us: int
    windows: int
    periods: int
    max_diversity: float
    tolerance_us: int
    half_width_us: int


@kernel
def _recurs(offset_us: int, chronology: Ints, starts: Ints, rules: MaskRules) -> bool:
    """Whether every window has an event within the tolerance of this offset, wrapping around."""
    for n in range(rules.windows):
        own, time_us = chronology[starts[n] : starts[n + 1]], offset_us + n * rules.window_us
        after = np.searchsorted(own, time_us)
        ahead = (own[after % len(own)] - time_us) % rules.window_us
        behind = (time_us - own[after - 1]) % rules.window_us
        if min(ahead, behind) > rules.tolerance_us:
            return False
    return True


@kernel
def _mask(
    chronology: Ints, starts: Ints, rules: MaskRules, ends: Ints, diversity: Floats
) -> list[tuple[int, int]]:
    """The mask of one pair in one period. `ends` and `diversity` are scratch space."""
    segments = diversity_profile(chronology, starts, rules.window_us, ends, diversity)
    pieces = [(0, 0)]
    for time_us in chronology[: starts[-1]]:
        offset_us = time_us % rules.window_us
        after = np.searchsorted(ends[:segments], offset_us, "right")
        steady = min(diversity[max(after - 1, 0)], diversity[after]) <= rules.max_diversity
        if steady and _recurs(offset_us, chronology, starts, rules):
            for turn in (-rules.window_us, 0, rules.window_us):
                low, high = (
                    offset_us + turn - rules.half_width_us,
                    offset_us + turn + rules.half_width_us,
                )
                pieces.append((max(low, 0), min(high, rules.window_us)))
    pieces.sort()
    mask = pieces[:0]
    for low, high in pieces:
        if low < high and mask and low <= mask[-1][1]:
            mask[-1] = (mask[-1][0], max(mask[-1][1], high))
        elif low < high:
            mask.append((low, high))
    return mask


@kernel
def pair_masks(local_us: Ints, bounds: Ints, rules: MaskRules) -> Ints:
    """Every pair's mask in every period, as sorted rows of (pair, period, from, to).

    Each slice of `local_us` is the starts of one pair's encounters, counted from the start of
    period 0. A pair has no mask in a period unless it meets in each of the period's windows.
    """
    most = longest(bounds)
    chronology, starts = np.empty(most, np.int64), np.empty(rules.windows + 1, np.int64)
    ends, diversity = np.empty(most + 1, np.int64), np.empty(most + 1)
    rows = [0]
    for pair in range(len(bounds) - 1):
        times = local_us[bounds[pair] : bounds[pair + 1]]
        if len(times) < rules.windows:
            continue
        if not is_sorted(times):
            times = np.sort(times)
        at = 0
        while at < len(times):
            period, at, fewest = next_period(times, at, rules.window_us, chronology, starts)
            if fewest and 0 <= period < rules.periods:
                for low, high in _mask(chronology, starts, rules, ends, diversity):
                    rows.extend([pair, period, low, high])
    return np.array(rows)[1:].reshape(-1, 4)


@kernel
def mine_recs(masks: Ints, ends: Ints, max_edges: int) -> tuple[Ints, Ints]:
    """Find the distinct RECs of one period. `masks` has rows of (edge, from, to).

    Returns the RECs' edges end to end, and their bounds. The search stops early, and is incomplete,
    if more than `max_edges` edges are listed. It sweeps through the window, and searches again
    only the components that touch an edge whose interval begins or ends.
    """
    edge, times = masks[:, 0].copy(), masks[:, 1:].copy().ravel()
    changes = np.argsort(times)
    touching = ends[edge].ravel()
    by_node, node_bounds = np.empty(len(touching), np.int64), np.empty(ends.max() + 2, np.int64)
    group_into(touching, by_node, node_bounds)
    active, searched_at = np.zeros(len(masks), np.bool_), np.full(len(node_bounds), -1)
    listed, bounds, known = [0], [0], {np.uint64(0)}
    listed.clear()
    done = 0
    for position, change in enumerate(changes):
        active[change // 2] = change % 2 == 0
        if position + 1 < len(changes) and times[changes[position + 1]] == times[change]:
            continue
        for changed in changes[done : position + 1]:
            for origin in ends[edge[changed // 2]]:
                if searched_at[origin] == position:
                    continue
                searched_at[origin], pending, digest = position, [origin], np.uint64(0)
                while pending:
                    node = pending.pop()
                    for side in by_node[node_bounds[node] : node_bounds[node + 1]]:
                        if active[side // 2] and side % 2:
                            listed.append(edge[side // 2])
                            digest += mix(np.uint64(edge[side // 2] + 1))
                        if active[side // 2] and searched_at[touching[side ^ 1]] != position:
                            searched_at[touching[side ^ 1]] = position
                            pending.append(touching[side ^ 1])
                if digest in known:
                    while len(listed) > bounds[-1]:
                        listed.pop()
                else:
                    known.add(digest)
                    bounds.append(len(listed))
        done = position + 1
        if len(listed) > max_edges:
            break
    return np.array(listed), np.array(bounds)


@kernel
def common_masks(edges: Ints, bounds: Ints, masks: Ints) -> tuple[Ints, Ints]:
    """The intersection of the masks of each community's edges: rows of [from, to), and bounds.

    A community is a slice of `edges`. `masks` has sorted rows of (edge, from, to).
    """
    mask_bounds = np.searchsorted(masks[:, 0], np.arange(masks[-1, 0] + 2))
    rows, row_bounds = [0], np.zeros(len(bounds), np.int64)
    for community in range(len(bounds) - 1):
        common = [(0, 2**62)]
        for edge in edges[bounds[community] : bounds[community + 1]]:
            narrowed, at = common[:0], mask_bounds[edge]
            for low, high in common:
                while at < mask_bounds[edge + 1] and masks[at, 1] < high:
                    if masks[at, 2] > low:
                        narrowed.append((max(low, masks[at, 1]), min(high, masks[at, 2])))
                    if masks[at, 2] > high:
                        break
                    at += 1
            common = narrowed
        for low, high in common:
            rows.extend([low, high])
        row_bounds[community + 1] = len(rows) // 2
    return np.array(rows)[1:].reshape(-1, 2), row_bounds
