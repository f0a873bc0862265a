"""The classic measures of how far people go, and of how they share their visits among places."""

import math

import numpy as np

from habitus.native.shared import sphere
from habitus.native.shared.jit import Floats, Ints, kernel


@kernel
def jumps_m(points: Floats, bounds: Ints) -> tuple[Floats, Ints]:
    """The distances between each slice's successive points, and their bounds. O(n).

    `points` are unit vectors, and those that are NaN are skipped.
    """
    jumps, jump_bounds, found = np.empty(len(points)), np.zeros(len(bounds), np.int32), 0
    for u in range(len(bounds) - 1):
        own, last = points[bounds[u] : bounds[u + 1]], -1
        for i in range(len(own)):
            if not math.isnan(own[i, 0]):
                if last >= 0:
                    jumps[found] = sphere.distance_m(own, last, own, i)
                    found += 1
                last = i
        jump_bounds[u + 1] = found
    return jumps[:found], jump_bounds


@kernel
def totals_and_greatest(values: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """The sum and the maximum of each slice. Skips NaN; no value may be negative. O(n)."""
    totals, greatest = np.zeros(len(bounds) - 1), np.zeros(len(bounds) - 1)
    for u in range(len(totals)):
        for value in values[bounds[u] : bounds[u + 1]]:
            if not math.isnan(value):
                totals[u], greatest[u] = totals[u] + value, max(greatest[u], value)
    return totals, greatest


@kernel
def k_radius_m(points: Floats, visits: Ints, by_rank: Ints, bounds: Ints, k: int) -> Floats:
    """The radius of gyration of the visits to each user's k commonest places that have a position.

    `points` and `visits` are by place, and `by_rank` lists each user's places, commonest first
    (Pappalardo et al. 2015). O(places).
    """
    radii, chosen, centre = np.empty(len(bounds) - 1), np.empty(k, np.int64), np.empty((1, 3))
    for u in range(len(radii)):
        centre[:] = 0
        taken = 0
        for place in by_rank[bounds[u] : bounds[u + 1]]:
            if taken < k and not math.isnan(points[place, 0]):
                chosen[taken] = place
                taken += 1
                for axis in range(3):
                    centre[0, axis] += visits[place] * points[place, axis]
        length = math.sqrt(centre[0, 0] ** 2 + centre[0, 1] ** 2 + centre[0, 2] ** 2)
        for axis in range(3):
            centre[0, axis] /= length
        squares = weight = 0.0
        for place in chosen[:taken]:
            squares += visits[place] * sphere.distance_m(points, place, centre, 0) ** 2
            weight += visits[place]
        radii[u] = math.sqrt(squares / weight)
    return radii


@kernel
def bins_of(values: Floats, edges: Floats) -> Ints:
    """Each value's histogram bin: the last i with `edges[i]` <= value; -1 for none and for NaN.

    `edges` must be sorted. O(values * edges).
    """
    steps = np.full(len(values), -1, np.int64)
    for start in range(0, len(values), 1024):  # Blocks that stay in the cache, and no branches.
        own, own_steps = values[start : start + 1024], steps[start : start + 1024]
        for edge in edges:
            for i in range(len(own)):
                own_steps[i] += own[i] >= edge
    return steps


@kernel
def places_seen(place: Ints, bounds: Ints, marks: Ints) -> tuple[Ints, Ints]:
    """For each m in `marks`, the users with m visits or more, and their distinct places by then.

    The second array is the number of distinct places in the first m visits, summed over those
    users. `marks` must be sorted, and each user's places are numbered from 0 in order of first
    visit. O(n).
    """
    users, places = np.zeros(len(marks), np.int64), np.zeros(len(marks), np.int64)
    for u in range(len(bounds) - 1):
        newest, start = -1, bounds[u]
        for mark in range(len(marks)):
            end = bounds[u] + marks[mark]
            if end > bounds[u + 1]:
                break
            for each in place[start:end]:
                newest = max(newest, each)
            users[mark] += 1
            places[mark] += newest + 1
            start = end
    return users, places
