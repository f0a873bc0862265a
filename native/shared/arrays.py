"""Grouping and numbering of flat arrays, shared by the other kernels."""

import numpy as np

from habitus.native.shared.jit import Ints, as_int, kernel

_CROWDED = 64
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


@kernel
def longest(bounds: Ints) -> int:
    """The length of the longest slice."""
    most = 0
    for u in range(len(bounds) - 1):
        most = max(most, bounds[u + 1] - bounds[u])
    return most


@kernel
def group_into(codes: Ints, order: Ints, bounds: Ints) -> None:
    """Counting sort: fill `order` and `bounds` so that they list the positions of each code.

    `order[bounds[c]:bounds[c + 1]]` are the positions in `codes` that hold c, in ascending order.
    `bounds` must have one entry more than there are possible codes. O(values + possible codes).
    """
    bounds[:] = 0
    for code in codes:
        bounds[code] += 1
    for code in range(1, len(bounds)):
        bounds[code] += bounds[code - 1]
    for position in range(len(codes) - 1, -1, -1):
        bounds[codes[position]] -= 1
        order[bounds[codes[position]]] = position


@kernel
def counts_of(codes: Ints, code_count: int) -> Ints:
    """Like `np.bincount`, but without first copying the codes to 64 bits. O(n)."""
    counts = np.zeros(code_count, np.int64)
    for code in codes:
        counts[np.uint32(code)] += 1
    return counts


@kernel
def is_sorted(values: Ints) -> bool:
    """Whether no value is less than the one before it."""
    falls = 0
    for i in range(1, len(values)):
        falls += values[i] < values[i - 1]
    return falls == 0


@kernel
def rises_within(groups: Ints, values: Ints) -> bool:
    """Whether rows are in order of group and then of value already, with no ties."""
    falls = 0
    for i in range(1, len(groups)):
        same_group = groups[i] == groups[i - 1]
        falls += (groups[i] < groups[i - 1]) | (same_group & (values[i] <= values[i - 1]))
    return falls == 0


@kernel
def _sort_rows(rows: Ints, values: Ints, scratch: Ints) -> None:
    """Sort `rows` in place and stably by their `values`, which are overwritten.

    A bucket sort with as many equal-width buckets as values leaves little for the final insertion
    sort to do. If a bucket holds more than _CROWDED values, a merge sort is used instead.
    """
    n, least = len(rows), values.min()
    step, order, starts = scratch[0, :n], scratch[1, :n], scratch[2, : n + 1]
    scale = (n - 1) / (float(values.max()) - float(least) + 1)
    for i in range(n):
        step[i] = int((float(values[i]) - float(least)) * scale)
    group_into(step, order, starts)
    if longest(starts) > _CROWDED:
        order[:] = np.argsort(values, kind="mergesort")
    for i in range(1, n):
        moved, at = order[i], i
        while at > 0 and values[order[at - 1]] > values[moved]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = moved
    for i in range(n):
        values[i] = rows[order[i]]
    for i in range(n):
        rows[i] = values[i]


@kernel
def order_within(groups: Ints, values: Ints, group_count: int) -> tuple[Ints, Ints]:
    """The order of the rows by group and then by value, and the bounds of the groups.

    O(n) when each group's values rise or are spread evenly, O(n log longest) otherwise.
    """
    order = np.empty(len(groups), np.int32)
    bounds = np.empty(group_count + 1, np.int32)
    group_into(groups, order, bounds)
    own_values = np.empty(longest(bounds), np.int64)
    scratch = np.empty((3, len(own_values) + 1), np.int32)
    for group in range(group_count):
        rows = order[bounds[group] : bounds[group + 1]]
        own = own_values[: len(rows)]
        for i in range(len(rows)):
            own[i] = values[rows[i]]
        if not is_sorted(own):
            _sort_rows(rows, own, scratch)
    return order, bounds


@kernel
def tied_rows(values: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """The rows that have the same value as an adjacent row of their slice, and their tie groups.

    A tie group is a run of equal values, and is identified by the position of its first row. O(n).
    """
    rows = np.empty(len(values), np.int32)
    ties = np.empty(len(values), np.int32)
    found = 0
    for u in range(len(bounds) - 1):
        for i in range(bounds[u] + 1, bounds[u + 1]):
            if values[i] == values[i - 1]:
                if found == 0 or rows[found - 1] != i - 1:
                    rows[found] = ties[found] = i - 1
                    found += 1
                rows[found] = i
                ties[found] = ties[found - 1]
                found += 1
    return rows[:found], ties[:found]


@kernel
def renumber(codes: Ints, bounds: Ints, code_count: int) -> tuple[Ints, Ints, Ints]:
    """Number each slice's codes 0, 1, 2, ... in order of first appearance; -1 stays -1.

    Returns the new codes, each slice's distinct old codes, and the bounds of those. O(n).
    """
    renumbered = np.empty(len(codes), np.int32)
    distinct = np.empty(len(codes) + 1, np.int32)
    distinct_bounds = np.zeros(len(bounds), np.int32)
    listed_at = np.full(code_count, -1, np.int32)
    listed = 0
    for u in range(len(bounds) - 1):
        first = listed
        for i in range(bounds[u], bounds[u + 1]):
            code = codes[i]
            if code < 0:
                renumbered[i] = -1
                continue
            # Written without a branch, which a new place would mispredict.
            new = listed_at[code] < first
            at = listed if new else listed_at[code]
            listed_at[code] = at
            distinct[listed] = code
            listed += new
            renumbered[i] = at - first
        distinct_bounds[u + 1] = listed
    return renumbered, distinct[:listed], distinct_bounds


@kernel
def count_distinct(values: Ints, bounds: Ints, min_repeats: int) -> Ints:
    """For each slice, how many distinct values occur at least `min_repeats` times.

    O(n) if each slice is sorted, O(n log longest) otherwise.
    """
    counts = np.zeros(len(bounds) - 1, np.int32)
    for u in range(len(counts)):
        own = values[bounds[u] : bounds[u + 1]].copy()
        if not is_sorted(own):
            own.sort()
        repeats = 0
        for i in range(len(own)):
            repeats = repeats + 1 if i > 0 and own[i] == own[i - 1] else 1
            counts[u] += repeats == min_repeats
    return counts


@kernel
def find_root(parent: Ints, node: int) -> int:
    """Union-find's root of `node`, halving the path to it."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def tally(keys: Ints, bounds: Ints) -> Ints:
    """Rows of (key, occurrences, slices in which it occurs), in order of first appearance.

    Negative keys are skipped. O(n) time and memory, however large the keys are.
    """
    greatest = as_int(keys.max()) if len(keys) else 0
    most, bits = min(len(keys), max(greatest, 0) + 1), 4
    while 1 << bits < 2 * most:
        bits += 1
    row_at, shift = np.zeros(1 << bits, np.int32), np.uint64(64 - bits)
    found, rows = np.empty((most + 1, 4), np.int64), 1
    for u in range(len(bounds) - 1):
        for key in keys[bounds[u] : bounds[u + 1]]:
            if key < 0:
                continue
            slot = np.int64((np.uint64(key) * _SCATTER) >> shift)
            while row_at[slot] and found[row_at[slot], 0] != key:
                slot = (slot + 1) & (len(row_at) - 1)
            if not row_at[slot]:
                row_at[slot] = rows
                found[rows, 0], found[rows, 1], found[rows, 2], found[rows, 3] = key, 0, 0, -1
                rows += 1
            row = row_at[slot]
            found[row, 1] += 1
            found[row, 2] += found[row, 3] != u
            found[row, 3] = u
    return found[1:rows, :3]
