"""When each pair of users is in contact, and encounters derived from overlapping stays.

A row is one encounter, from `start_us` to `end_us`. Pair `e` owns the rows `bounds[e]:bounds[e +
1]`, in order of start. Time is cut into snapshots of `snapshot_us`.
"""

import numpy as np

from habitus.native.shared.arrays import is_sorted
from habitus.native.shared.jit import Flags, Ints, kernel


@kernel
def acting_times(start_us: Ints, end_us: Ints, bounds: Ints, snapshot_us: int) -> tuple[Ints, Ints]:
    """Each pair's acts in order, and their bounds.

    An act is a time at which the pair exchanges information: the start of each encounter, and each
    snapshot boundary inside an encounter.
    """
    total = len(start_us)
    for i in range(len(start_us)):
        total += max((end_us[i] - 1) // snapshot_us - start_us[i] // snapshot_us, 0)
    acts, act_bounds = np.empty(total, np.int64), np.zeros(len(bounds), np.int64)
    count = 0
    for pair in range(len(bounds) - 1):
        for i in range(bounds[pair], bounds[pair + 1]):
            acts[count] = start_us[i]
            count += 1
            for boundary in range(
                (start_us[i] // snapshot_us + 1) * snapshot_us, end_us[i], snapshot_us
            ):
                acts[count] = boundary
                count += 1
        if not is_sorted(acts[act_bounds[pair] : count]):
            acts[act_bounds[pair] : count].sort()
        act_bounds[pair + 1] = count
    return acts, act_bounds


@kernel
def snapshots_of(acts: Ints, bounds: Ints, snapshot_us: int, renamed: Ints) -> tuple[Ints, Ints]:
    """The distinct snapshots in which each pair has an act, sorted, and their bounds.

    Snapshot s is reported as `renamed[s]`, which lets the caller shuffle the snapshots.
    """
    snapshots, snapshot_bounds = np.empty(len(acts), np.int64), np.zeros(len(bounds), np.int64)
    count = 0
    for pair in range(len(bounds) - 1):
        until_us = -1
        for i in range(bounds[pair], bounds[pair + 1]):
            if acts[i] >= until_us:
                snapshots[count] = renamed[acts[i] // snapshot_us]
                until_us = (acts[i] // snapshot_us + 1) * snapshot_us
                count += 1
        if not is_sorted(snapshots[snapshot_bounds[pair] : count]):
            snapshots[snapshot_bounds[pair] : count].sort()
        snapshot_bounds[pair + 1] = count
    return snapshots[:count], snapshot_bounds


@kernel
def begins_anew(start_us: Ints, end_us: Ints, bounds: Ints, gap_us: int) -> Flags:
    """Whether each row starts more than `gap_us` after the end of all its slice's earlier rows."""
    anew = np.empty(len(start_us), np.bool_)
    for pair in range(len(bounds) - 1):
        latest_us = 0
        for i in range(bounds[pair], bounds[pair + 1]):
            anew[i] = i == bounds[pair] or start_us[i] - latest_us > gap_us
            latest_us = end_us[i] if anew[i] else max(latest_us, end_us[i])
    return anew


@kernel
def co_presences(
    start_us: Ints, end_us: Ints, bounds: Ints, max_present: int, pairs: Ints
) -> tuple[int, int]:
    """Find overlapping stays. Returns the number of overlaps, and that of arrivals at a crowd.

    Each slice is one place's stays in order of start. A stay is [start, end) with end > start, and
    one person's stays do not overlap. Each overlap is written to `pairs` as the positions (earlier
    stay, arriving stay) while there is room, so an empty `pairs` only counts them. An arrival that
    finds more than `max_present` others is at a crowd and adds no overlaps, so the cost is O(n log
    n + n * max_present).
    """
    found = crowded = 0
    present = np.empty(len(start_us), np.int64)
    for place in range(len(bounds) - 1):
        first, last = bounds[place], bounds[place + 1]
        departures = np.sort(end_us[first:last])
        listed = gone = 0
        arrived = first
        for i in range(first, last):
            while arrived < last and start_us[arrived] <= start_us[i]:
                arrived += 1
            while departures[gone] <= start_us[i]:
                gone += 1
            if arrived - first - gone - 1 > max_present:
                crowded += 1
            else:
                before, listed = listed, 0
                for other in present[:before]:
                    if end_us[other] > start_us[i]:
                        present[listed] = other
                        listed += 1
                        if found < len(pairs):
                            pairs[found, 0], pairs[found, 1] = other, i
                        found += 1
            present[listed] = i
            listed += 1
    return found, crowded
