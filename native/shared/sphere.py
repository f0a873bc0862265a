"""Geometry on the sphere. Points are rows of unit vectors, so no meridian or pole is special."""

import math

import numpy as np

from habitus.native.shared.jit import Floats, Ints, kernel

EARTH_RADIUS_M = 6_371_008.8

# Taylor's series of sin(x) / x and of cos(x), in x squared. Up to a right angle they are exact to
# the last digit or two, and unlike `math.sin` they let the processor take several points at once.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(11))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(11))
# While half the chord of the unit sphere is at most this (a distance of 380 km), five terms of the
# arcsine's series are also exact to the last digit or two.
_SHORT = 0.03


@kernel
def _series(c: tuple[float, ...], x: float) -> float:
    """Evaluate the polynomial with the eleven coefficients `c` at x, by Estrin's scheme.

    The processor can work out its groups of terms in parallel.
    """
    x2 = x * x
    x4 = x2 * x2
    low = c[0] + c[1] * x + (c[2] + c[3] * x) * x2
    middle = c[4] + c[5] * x + (c[6] + c[7] * x) * x2
    return low + (middle + (c[8] + c[9] * x + c[10] * x2) * x4) * x4


@kernel
def _arc_over_chord(chord_squared: float) -> float:
    """The ratio of an arc's length to its chord's, for a chord of at most 2 * _SHORT."""
    x = chord_squared / 4
    return 1 + x * (1 / 6 + x * (3 / 40 + x * (5 / 112 + x * (35 / 1152))))


@kernel
def unit_vectors(lat: Floats, lon: Floats) -> Floats:
    """Convert latitudes and longitudes in degrees to unit vectors: (n, 3). NaN gives NaN."""
    points = np.empty((len(lat), 3))
    xyz = points.reshape(3 * len(lat))
    for i in range(len(lat)):
        north = lat[i] * (math.pi / 180)
        half_east = (lon[i] - 360 * np.rint(lon[i] * (1 / 360))) * (math.pi / 360)
        sine = half_east * _series(_SINE, half_east * half_east)
        cosine = _series(_COSINE, half_east * half_east)
        from_axis = _series(_COSINE, north * north)
        xyz[3 * i] = from_axis * (cosine - sine) * (cosine + sine)
        xyz[3 * i + 1] = from_axis * 2 * sine * cosine
        xyz[3 * i + 2] = north * _series(_SINE, north * north)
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
    """The straight-line distance between two unit vectors that are `distance_m` apart on Earth."""
    return 2 * math.sin(min(distance_m / EARTH_RADIUS_M, math.pi) / 2)


@kernel
def _arc_m(chord_squared: float) -> float:
    chord = math.sqrt(chord_squared)
    if chord > 2 * _SHORT:
        return 2 * EARTH_RADIUS_M * math.asin(min(chord / 2, 1.0))
    return EARTH_RADIUS_M * chord * _arc_over_chord(chord_squared)


@kernel
def distance_m(points: Floats, i: int, others: Floats, j: int) -> float:
    """The great-circle distance from `points[i]` to `others[j]`."""
    return _arc_m(squared_chord(points, i, others, j))


@kernel
def distances_m(points: Floats, others: Floats) -> Floats:
    """The great-circle distance from `points[i]` to `others[i]`, for each i."""
    distances = np.empty(len(points))
    for i in range(len(points)):
        distances[i] = _arc_m(squared_chord(points, i, others, i))
    return distances


@kernel
def centroids(points: Floats, groups: Ints, group_count: int) -> Floats:
    """Each group's mean vector at unit length, or NaN. Skips NaN points and group -1. O(n)."""
    sums = np.zeros((group_count, 3))
    for i in range(len(groups)):
        if groups[i] >= 0 and not math.isnan(points[i, 0]):
            for axis in range(3):
                sums[groups[i], axis] += points[i, axis]
    return _at_unit_length(sums)


@kernel
def centroids_of_runs(points: Floats, starts: Ints, ends: Ints) -> Floats:
    """The mean vector of each `points[start:end]` at unit length, or NaN. Skips NaN points."""
    sums = np.empty((len(starts), 3))
    for run in range(len(starts)):
        x = y = z = 0.0
        own = points[starts[run] : ends[run]]
        for i in range(len(own)):
            if not math.isnan(own[i, 0]):
                x, y, z = x + own[i, 0], y + own[i, 1], z + own[i, 2]
        sums[run, 0], sums[run, 1], sums[run, 2] = x, y, z
    return _at_unit_length(sums)


@kernel
def _at_unit_length(vectors: Floats) -> Floats:
    for i in range(len(vectors)):
        length = math.sqrt(vectors[i, 0] ** 2 + vectors[i, 1] ** 2 + vectors[i, 2] ** 2)
        for axis in range(3):
            vectors[i, axis] = vectors[i, axis] / length if length > 0 else np.nan
    return vectors


@kernel
def radius_of_gyration_m(lat: Floats, lon: Floats, bounds: Ints) -> Floats:
    """The root mean square great-circle distance of each slice's points from their centroid.

    Skips NaN points. O(n).
    """
    radii, ends = np.full(len(bounds) - 1, np.nan), np.zeros(2, np.int32)
    for u in range(len(radii)):
        points = unit_vectors(lat[bounds[u] : bounds[u + 1]], lon[bounds[u] : bounds[u + 1]])
        ends[1] = len(points)
        centre = centroids_of_runs(points, ends[:1], ends[1:])
        x, y, z, total, located = centre[0, 0], centre[0, 1], centre[0, 2], 0.0, 0
        for i in range(len(points)):
            chord_squared = (
                (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2 + (points[i, 2] - z) ** 2
            )
            if chord_squared <= (2 * _SHORT) ** 2:  # This needs no square root.
                total += chord_squared * (EARTH_RADIUS_M * _arc_over_chord(chord_squared)) ** 2
                located += 1
            elif not math.isnan(chord_squared):
                total += _arc_m(chord_squared) ** 2
                located += 1
        if located:
            radii[u] = math.sqrt(total / located)
    return radii


@kernel
def are_all_possible(lat: Floats, lon: Floats) -> bool:
    """Whether every (lat, lon) is within range, has no NaN, and is not (0, 0). O(n)."""
    possible = 0
    for i in range(len(lat)):
        possible += (abs(lat[i]) <= 90) & (abs(lon[i]) <= 180) & ((lat[i] != 0) | (lon[i] != 0))
    return possible == len(lat)
