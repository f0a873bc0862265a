"""Unicity (de Montjoye et al. 2013): how few known points are enough to identify a person.

A point is a number that stands for a place and a slot of time. A target is a user whom someone
tries to identify from a few of that user's points, the known points.
"""

import numpy as np

from habitus.native.shared.arrays import group_into
from habitus.native.shared.chance import Keys, mix
from habitus.native.shared.jit import Ints, as_int, kernel

MOST_POINTS = 5


@kernel
def draw_points(place_keys: Keys, slot: Ints, bounds: Ints, user_keys: Keys) -> Ints:
    """Draw up to MOST_POINTS of each user's distinct points, in random order. O(n).

    `place_keys` and `slot` are by visit. Returns an array (user, MOST_POINTS) with the position of
    a visit at each drawn point, padded with -1. Each point is hashed with the user's key, and the
    points with the smallest hashes are taken.
    """
    drawn = np.full((len(user_keys), MOST_POINTS), -1, np.int32)
    least = np.empty(MOST_POINTS, np.uint64)
    for u in range(len(user_keys)):
        taken = 0
        for i in range(bounds[u], bounds[u + 1]):
            number = mix(mix(place_keys[i] ^ user_keys[u]) + np.uint64(slot[i]))
            at = np.searchsorted(least[:taken], number)
            if at < MOST_POINTS and not (at < taken and least[at] == number):
                taken = min(taken + 1, MOST_POINTS)
                for later in range(taken - 1, at, -1):
                    least[later], drawn[u, later] = least[later - 1], drawn[u, later - 1]
                least[at], drawn[u, at] = number, i
    return drawn


@kernel
def _slot_of(table: Ints, point: int) -> int:
    """The index of `point` in an open-addressed hash table, or the free index where it would go."""
    at = as_int(mix(np.uint64(point)) & np.uint64(len(table) - 1))
    while table[at] != point and table[at] >= 0:
        at = (at + 1) & (len(table) - 1)
    return at


@kernel
def longest_matches(points: Ints, bounds: Ints, target_of: Ints, known: Ints) -> Ints:
    """For each target, the largest p such that some other user has all its first p known points.

    `points` is by visit, and a negative point matches nothing. `known` has a row of points for each
    target, padded with -1. `target_of[u]` is user u's own row in `known`, or -1. A user is compared
    only with the targets whose first point they have, and a target is dropped once it is matched in
    full.
    """
    size = 16
    while size < 8 * known.size:
        size *= 2
    table, slots = np.full(size, -1, np.int64), np.full(known.shape, -1, np.int32)
    for target in range(len(known)):
        for p in range(MOST_POINTS):
            if known[target, p] >= 0:
                slots[target, p] = _slot_of(table, known[target, p])
                table[slots[target, p]] = known[target, p]
    waiting, starts = np.empty(len(known), np.int32), np.empty(size + 2, np.int32)
    group_into(np.where(slots[:, 0] < 0, size, slots[:, 0]).astype(np.int32), waiting, starts)
    ends, held_by = starts[1:].copy(), np.full(size, -1, np.int32)
    matched, own = np.zeros(len(known), np.int32), np.empty(known.size + 1, np.int32)
    for u in range(len(bounds) - 1):
        held = 0
        for point in points[bounds[u] : bounds[u + 1]]:
            if point >= 0:
                at = _slot_of(table, point)
                if table[at] >= 0 and held_by[at] != u:
                    held_by[at], own[held] = u, at
                    held += 1
        for at in own[:held]:
            for position in range(ends[at] - 1, starts[at] - 1, -1):
                target, p = waiting[position], 1
                if target != target_of[u]:
                    while (
                        p < MOST_POINTS and slots[target, p] >= 0 and held_by[slots[target, p]] == u
                    ):
                        p += 1
                    matched[target] = max(matched[target], p)
                    if p == MOST_POINTS or slots[target, p] < 0:
                        ends[at] -= 1
                        waiting[position] = waiting[ends[at]]
    return matched
