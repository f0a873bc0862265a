"""Geometry on the sphere. Points are rows of unit vectors, so no meridian or pole is special."""

import math

import numpy as np

from habitus.native.shared.jit import Floats, Ints, kernel

EARTH_RADIUS_M = 6_371_008.8


@kernel
def unit_vectors(lat: Floats, lon: Floats) -> Floats:
    """Degrees to an (n, 3) array; NaN gives NaN."""
    points = np.empty((len(lat), 3))
    for i in range(len(lat)):
        north, east = math.radians(lat[i]), math.radians(lon[i])
        points[i, 0] = math.cos(north) * math.cos(east)
        points[i, 1] = math.cos(north) * math.sin(east)
        points[i, 2] = math.sin(north)
    return points


def degrees(points: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes of unit vectors."""
    x, y, z = points.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


@kernel
def squared_chord(points: Floats, i: int, others: Floats, j: int) -> float:
    """The squared straight-line distance from `points[i]` to `others[j]`."""
    x = points[i, 0] - others[j, 0]
    y = points[i, 1] - others[j, 1]
    z = points[i, 2] - others[j, 2]
    return float(x * x + y * y + z * z)


@kernel
def chord_of(distance_m: float) -> float:
    """The chord under a great-circle distance."""
    return 2 * math.sin(min(distance_m / EARTH_RADIUS_M, math.pi) / 2)


@kernel
def distance_m(points: Floats, i: int, others: Floats, j: int) -> float:
    """The great-circle distance from `points[i]` to `others[j]`."""
    chord = math.sqrt(squared_chord(points, i, others, j))
    return 2 * EARTH_RADIUS_M * math.asin(min(chord / 2, 1.0))


@kernel
def centroids(points: Floats, groups: Ints, group_count: int) -> Floats:
    """Each group's mean vector at unit length, or NaN. Skips NaN points and group -1. O(n)."""
    sums = np.zeros((group_count, 3))
    for i in range(len(groups)):
        if groups[i] >= 0 and not math.isnan(points[i, 0]):
            for axis in range(3):
                sums[groups[i], axis] += points[i, axis]
    for group in range(group_count):
        length = math.sqrt(sums[group, 0] ** 2 + sums[group, 1] ** 2 + sums[group, 2] ** 2)
        for axis in range(3):
            sums[group, axis] = sums[group, axis] / length if length > 0 else np.nan
    return sums


@kernel
def radius_of_gyration_m(points: Floats, bounds: Ints, centres: Floats) -> Floats:
    """The root mean square great-circle distance of each slice's points from its centre. O(n)."""
    radii = np.full(len(bounds) - 1, np.nan)
    for u in range(len(radii)):
        total, located = 0.0, 0
        for i in range(bounds[u], bounds[u + 1]):
            if not math.isnan(points[i, 0] + centres[u, 0]):
                total += distance_m(points, i, centres, u) ** 2
                located += 1
        if located:
            radii[u] = math.sqrt(total / located)
    return radii
