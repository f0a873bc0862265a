"""Temporal activity motifs: day sequences, their candidates, and the days that hold them.

A day is a sequence of activity codes, and each move from one activity to the next is an edge. A
candidate is one to four edges on at most four activities, its nodes. A day holds a candidate if it
has those edges in order, though not necessarily adjacent. A motif is a frequent candidate.

A candidate is stored as one integer. Its low 48 bits are up to four activities of 12 bits, in order
of first appearance. Above them is its topology: the node number, in two bits, of each end of each
edge, with the first edge in the highest bits.
"""

import numpy as np

from habitus.native.shared.chance import mix
from habitus.native.shared.jit import Ints, as_int, kernel

MAX_EDGES = 4
MAX_NODES = 4
ACTIVITY_BITS = 12
MAX_ACTIVITIES = 2**ACTIVITY_BITS
TOPOLOGY_SHIFT = MAX_NODES * ACTIVITY_BITS


@kernel
def day_sequences(
    time_us: Ints, day: Ints, activity: Ints, bounds: Ints, min_gap_us: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Cut each user's visits into days of two or more activities, repeats merged. O(n).

    Visits with activity -1 are skipped, then those within `min_gap_us` of the last one kept.
    Returns the activities end to end, the bounds of the days, each user's bounds in days, and
    each day's number.
    """
    steps = np.empty(len(activity), np.int16)
    day_bounds = np.zeros(len(activity) // 2 + 1, np.int32)
    user_bounds = np.zeros(len(bounds), np.int32)
    numbers = np.empty(len(day_bounds), np.int32)
    days = 0
    for u in range(len(bounds) - 1):
        size, kept = day_bounds[days], -1
        for i in range(bounds[u], bounds[u + 1]):
            if activity[i] < 0 or (kept >= 0 and time_us[i] - time_us[kept] < min_gap_us):
                continue
            if kept >= 0 and day[i] != day[kept]:
                if size - day_bounds[days] >= 2:
                    days += 1
                    day_bounds[days] = size
                size = day_bounds[days]
            if size == day_bounds[days] or steps[size - 1] != activity[i]:
                steps[size] = activity[i]
                size += 1
            kept, numbers[days] = i, day[i]
        if size - day_bounds[days] >= 2:
            days += 1
            day_bounds[days] = size
        user_bounds[u + 1] = days
    return steps[: day_bounds[days]], day_bounds[: days + 1], user_bounds, numbers[:days]


@kernel
def _extended(candidate: int, nodes: int, source: int, target: int) -> tuple[int, int]:
    """The candidate with one more edge, and its node count; -1 if that needs a fifth node."""
    topology = candidate >> TOPOLOGY_SHIFT
    activities = candidate & (2**TOPOLOGY_SHIFT - 1)
    for activity in (source, target):
        node = 0
        while node < nodes and activities >> ACTIVITY_BITS * node & MAX_ACTIVITIES - 1 != activity:
            node += 1
        if node == MAX_NODES:
            return -1, nodes
        activities |= activity << ACTIVITY_BITS * node
        nodes = max(nodes, node + 1)
        topology = topology << 2 | node
    return topology << TOPOLOGY_SHIFT | activities, nodes


@kernel
def _row(table: Ints, candidate: int) -> int:
    """A candidate's row in a `_table`, or the free row where it would go."""
    row = as_int(mix(np.uint64(candidate)) & np.uint64(len(table) - 1))
    while table[row, 0] and table[row, 0] != candidate:
        row = (row + 1) & (len(table) - 1)
    return row


@kernel
def _table(rows: Ints, room: int) -> Ints:
    """A hash table with room for `room` candidates, filled from `rows` of (candidate, value).

    It is open-addressed, and candidate 0 marks a free row. numba's dict is far slower.
    """
    size = 16
    while size < 2 * room:
        size *= 2
    table = np.zeros((size, 2), np.int64)
    for i in range(len(rows)):
        if rows[i, 0]:
            row = _row(table, rows[i, 0])
            table[row, 0], table[row, 1] = rows[i, 0], rows[i, 1]
    return table


@kernel
def _list_candidates(day: Ints, wanted: Ints, found: list[int]) -> None:
    """Fill `found` with the candidates that a day holds, each once.

    `wanted` is a `_table` that limits the search to its candidates, and must also hold their
    prefixes. If it has no rows, all candidates are listed.

    To avoid duplicates, a candidate is extended by an edge only where that edge first occurs after
    the candidate's last edge. O(length of the day) for each candidate of fewer than four edges.
    """
    found.clear()
    edges = len(day) - 1
    same_before = np.full(edges, -1, np.int32)
    for edge in range(edges):
        for earlier in range(edge):
            if day[earlier] == day[edge] and day[earlier + 1] == day[edge + 1]:
                same_before[edge] = earlier
    pending = [(0, 0, 0, -1)]
    while pending:
        prefix, nodes, size, last = pending.pop()
        for edge in range(last + 1, edges):
            if same_before[edge] <= last:
                candidate, touched = _extended(
                    prefix, nodes, as_int(day[edge]), as_int(day[edge + 1])
                )
                if candidate >= 0 and (len(wanted) == 0 or wanted[_row(wanted, candidate), 0]):
                    found.append(candidate)
                    if size + 1 < MAX_EDGES:
                        pending.append((candidate, touched, size + 1, edge))


@kernel
def count_candidates(
    steps: Ints, bounds: Ints, weights: Ints, max_candidates: int
) -> tuple[Ints, Ints, int]:
    """Return candidates, the summed weights of the days that hold each, and the days read.

    Day d has the activities `steps[bounds[d]:bounds[d + 1]]`. To bound memory, reading stops after
    the day that takes the number of distinct candidates past `max_candidates`. The caller then
    calls again with the remaining days.
    """
    everything = np.empty((0, 2), np.int64)
    totals, found = _table(everything, len(weights)), [0]
    read = distinct = 0
    while read < len(weights) and distinct <= max_candidates:
        _list_candidates(steps[bounds[read] : bounds[read + 1]], everything, found)
        if 2 * (distinct + len(found)) > len(totals):
            totals = _table(totals, distinct + len(found))
        for candidate in found:
            row = _row(totals, candidate)
            distinct += totals[row, 0] == 0
            totals[row, 0] = candidate
            totals[row, 1] += weights[read]
        read += 1
    used = totals[:, 0] != 0
    return totals[:, 0][used], totals[:, 1][used], read


@kernel
def _prefix(candidate: int, cut: int) -> int:
    """The candidate without its last `cut` edges, and without the nodes that only they use."""
    rest = topology = candidate >> TOPOLOGY_SHIFT + 4 * cut
    nodes = 0
    while rest:
        nodes, rest = max(nodes, (rest & 3) + 1), rest >> 2
    return topology << TOPOLOGY_SHIFT | candidate & (1 << ACTIVITY_BITS * nodes) - 1


@kernel
def held_motifs(steps: Ints, bounds: Ints, motifs: Ints) -> tuple[Ints, Ints]:
    """The positions in `motifs` of the motifs that each day holds, and the days' bounds in them."""
    position = _table(np.empty((0, 2), np.int64), MAX_EDGES * len(motifs))
    for i, motif in enumerate(motifs):
        for cut in range(MAX_EDGES):
            position[_row(position, _prefix(motif, cut)), 0] = _prefix(motif, cut)
        position[_row(position, motif), 1] = i + 1
    found, held = [0], [0]
    held.clear()
    held_bounds = np.zeros(len(bounds), np.int64)
    for day in range(len(bounds) - 1):
        _list_candidates(steps[bounds[day] : bounds[day + 1]], position, found)
        for candidate in found:
            number = position[_row(position, candidate), 1]
            if number > 0:
                held.append(number - 1)
        held_bounds[day + 1] = len(held)
    return np.array(held, np.int32), held_bounds


@kernel
def add_covered_days(held: Ints, bounds: Ints, weights: Ints, labels: Ints, totals: Ints) -> None:
    """Add each day's weight to `totals[label]`, once for each label of any motif that it holds.

    `held` and `bounds` come from `held_motifs`. `labels` has a row for each motif, with the numbers
    of the classes to which it belongs, such as its topology; -1 is no label. O(held motifs * labels
    of a motif).
    """
    last_day = np.full(len(totals), -1)
    for day in range(len(weights)):
        for motif in held[bounds[day] : bounds[day + 1]]:
            for label in labels[motif]:
                if label >= 0 and last_day[label] != day:
                    last_day[label] = day
                    totals[label] += weights[day]
