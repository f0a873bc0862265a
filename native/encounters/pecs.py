"""Parsimonious periodic encounter communities (PECs).

An edge is a pair of users, with the nodes `ends[e]`. Edge `e` is present in the sorted snapshots
(slots of time) `snapshots[bounds[e]:bounds[e + 1]]`. A run is a maximal series first, first +
period, ..., last of snapshots in which an edge is present. Its support is its length.

A candidate (C, T) is a series T of evenly spaced snapshots, and a connected component C of the
edges that are present in all of T. It is parsimonious if no other candidate subsumes it, that is,
has all of C and all of T.

If (C, T) is subsumed by (C', T'), then C' is connected and present throughout T, so C' = C. A
candidate is therefore parsimonious unless its own edges are all present one period earlier, one
period later, or throughout T at a period that is a prime number of times shorter.
"""

import numpy as np

from habitus.native.shared.arrays import find_root
from habitus.native.shared.jit import Flags, Ints, kernel

# The columns of the table of runs, and of the table of union-find roots. Both have a further
# column for each prime factor q of the period: the last snapshot up to which the run's edge, or
# every edge of the root's component, is present at the shorter period `period / q`.
_EDGE, _FIRST, _LAST, _RUN_COLUMNS = range(4)
_HEAD, _TAIL, _SIZE, _LATEST_FIRST, _REPORTED_AT, _ROOT_COLUMNS = range(6)


@kernel
def has_runs(snapshots: Ints, bounds: Ints, max_period: int, min_support: int) -> Flags:
    """Whether each edge has a run of `min_support` or more at each period: (edge, period - 1)."""
    found = np.zeros((len(bounds) - 1, max_period), np.bool_)
    present = np.full(snapshots.max() + 1 if len(snapshots) else 0, -1)
    for edge in range(len(found)):
        own = snapshots[bounds[edge] : bounds[edge + 1]]
        if len(own) < min_support:
            continue
        for snapshot in own:
            present[snapshot] = edge
        for period in range(1, max_period + 1):
            for first in own:
                if found[edge, period - 1] or first + (min_support - 1) * period > own[-1]:
                    break
                support = 1
                while support < min_support and present[first + support * period] == edge:
                    support += 1
                found[edge, period - 1] = support == min_support
    return found


@kernel
def _runs(
    snapshots: Ints, bounds: Ints, edges: Ints, period: int, min_support: int, primes: int
) -> Ints:
    """Rows of (edge, first, last) for the runs of `edges` with `min_support` snapshots or more.

    Each row has `primes` further columns, set to -1.
    """
    present = np.full(snapshots.max() + 1 + period, -1)
    runs = np.empty(
        (np.sum(bounds[edges + 1] - bounds[edges]) // min_support, _RUN_COLUMNS + primes), np.int64
    )
    count = 0
    for edge in edges:
        own = snapshots[bounds[edge] : bounds[edge + 1]]
        for snapshot in own:
            present[snapshot] = edge
        for first in own:
            if first >= period and present[first - period] == edge:
                continue
            last = first
            while present[last + period] == edge:
                last += period
            if last - first >= (min_support - 1) * period:
                runs[count] = -1
                runs[count, _EDGE], runs[count, _FIRST], runs[count, _LAST] = edge, first, last
                count += 1
    return runs[:count]


@kernel
def _reach(own: Ints, first: int, step: int) -> int:
    """The last snapshot of first, first + step, ... before the edge's first absence."""
    at = np.searchsorted(own, first)
    while at < len(own) and own[at] <= first + step:
        if own[at] == first + step:
            first += step
        at += 1
    return first


@kernel
def _join(run: Ints, link: int, ends: Ints, parent: Ints, roots: Ints, following: Ints) -> None:
    """Add the edge of `run`, which is run number `link`, to the union-find.

    Each root keeps its component's runs as a linked list from _HEAD to _TAIL, and `following` gives
    the next run in that list.
    """
    a, b = find_root(parent, ends[run[_EDGE], 0]), find_root(parent, ends[run[_EDGE], 1])
    if roots[a, _SIZE] < roots[b, _SIZE]:
        a, b = b, a
    following[link] = roots[a, _HEAD]
    roots[a, _HEAD] = link
    if roots[a, _SIZE] == 0:
        roots[a, _TAIL] = link
    roots[a, _SIZE] += 1
    roots[a, _LATEST_FIRST] = max(roots[a, _LATEST_FIRST], run[_FIRST])
    for prime in range(len(run) - _RUN_COLUMNS):
        column = _ROOT_COLUMNS + prime
        roots[a, column] = min(roots[a, column], roots[b, column], run[_RUN_COLUMNS + prime])
    if a != b and roots[b, _SIZE]:
        following[roots[a, _TAIL]], roots[a, _TAIL] = roots[b, _HEAD], roots[b, _TAIL]
        roots[a, _SIZE] += roots[b, _SIZE]
        roots[a, _LATEST_FIRST] = max(roots[a, _LATEST_FIRST], roots[b, _LATEST_FIRST])
    parent[b] = a


@kernel
def _reset(runs: Ints, active: Ints, ends: Ints, parent: Ints, roots: Ints) -> None:
    """Make each node of the `active` runs a component of its own, with no edges."""
    for run in active:
        for node in ends[runs[run, _EDGE]]:
            parent[node] = node
            roots[node, _HEAD] = roots[node, _LATEST_FIRST] = roots[node, _REPORTED_AT] = -1
            roots[node, _SIZE] = 0
            for column in range(_ROOT_COLUMNS, roots.shape[1]):
                roots[node, column] = 2**62


@kernel
def _is_parsimonious(root: Ints, first: int, last: int) -> bool:
    """Whether a component, over the snapshots `first` to `last`, is a PEC not yet reported.

    It is subsumed if all its runs began before `first`, or if all its edges are present up to
    `last` at a shorter period.
    """
    subsumed = root[_LATEST_FIRST] < first or root[_REPORTED_AT] == last
    for finer_reach in root[_ROOT_COLUMNS:]:
        subsumed |= finer_reach >= last
    return not subsumed


@kernel
def mine_pecs(
    presence: tuple[Ints, Ints],
    ends: Ints,
    edges: Ints,
    period: int,
    min_support: int,
    with_edges: bool,
) -> tuple[Ints, Ints]:
    """Find the PECs of one period among `edges`. `presence` is (snapshots, bounds).

    Returns rows of (first snapshot, support, number of edges), and the edges of each PEC in turn.
    The second array is empty unless `with_edges`.

    For each snapshot at which a run begins, the runs that cover it are added to a union-find,
    starting with those that end last, and each component that grows is a candidate. The cost is
    that of sorting the edges of each snapshot, plus the size of the output if `with_edges`.
    """
    snapshots, bounds = presence
    steps = [
        period // q for q in range(2, period + 1) if period % q == 0 and np.all(q % np.arange(2, q))
    ]
    runs = _runs(snapshots, bounds, edges, period, min_support, len(steps))
    order = np.argsort(runs[:, _FIRST] % period * 2**32 + runs[:, _FIRST])
    parent = np.empty(ends.max() + 1, np.int64)
    roots = np.empty((len(parent), _ROOT_COLUMNS + len(steps)), np.int64)
    following = np.empty(len(runs), np.int64)
    found, listed = [0], [0]
    active, at = order[:0], 0
    while at < len(order):
        first, begun = runs[order[at], _FIRST], at
        while at < len(order) and runs[order[at], _FIRST] == first:
            at += 1
        lasts = runs[active, _LAST]
        lasting = active[
            ((lasts - first) % period == 0) & (lasts >= first + (min_support - 1) * period)
        ]
        active = np.concatenate((lasting, order[begun:at]))
        active = active[np.argsort(-runs[active, _LAST], kind="mergesort")]
        _reset(runs, active, ends, parent, roots)
        joined = 0
        for position, run in enumerate(active):
            edge, last = runs[run, _EDGE], runs[run, _LAST]
            for prime, step in enumerate(steps):
                if runs[run, _RUN_COLUMNS + prime] < first:
                    runs[run, _RUN_COLUMNS + prime] = _reach(
                        snapshots[bounds[edge] : bounds[edge + 1]], first, step
                    )
            _join(runs[run], run, ends, parent, roots, following)
            if position + 1 < len(active) and runs[active[position + 1], _LAST] == last:
                continue
            for grown in active[joined : position + 1]:
                root = roots[find_root(parent, ends[runs[grown, _EDGE], 0])]
                if _is_parsimonious(root, first, last):
                    root[_REPORTED_AT] = last
                    found.extend([first, (last - first) // period + 1, root[_SIZE]])
                    link = root[_HEAD] if with_edges else -1
                    while link >= 0:
                        listed.append(runs[link, _EDGE])
                        link = following[link]
            joined = position + 1
    return np.array(found)[1:].reshape(-1, 3), np.array(listed)[1:]
