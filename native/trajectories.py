"""From scans and GPS fixes to visits, and from coordinates to places."""

import math

import numpy as np

from habitus.native.shared.arrays import find_root, group_into
from habitus.native.shared.jit import Flags, Floats, Ints, as_int, kernel
from habitus.native.shared.sphere import chord_of, squared_chord

_FEW_CUBES = 1000


@kernel
def scan_runs(time_us: Ints, place: Ints, bounds: Ints, gap_us: int) -> tuple[Ints, Ints]:
    """The first and last row of each run of scans at one place, at most `gap_us` apart. O(n)."""
    first = np.empty(len(place), np.int32)
    last = np.empty(len(place), np.int32)
    runs = 0
    for u in range(len(bounds) - 1):
        for i in range(bounds[u], bounds[u + 1]):
            if i == bounds[u] or place[i] != place[i - 1] or time_us[i] - time_us[i - 1] > gap_us:
                first[runs] = i
                runs += 1
            last[runs - 1] = i
    return first[:runs], last[:runs]


@kernel
def stay_runs(
    time_us: Ints, points: Floats, bounds: Ints, radius_m: float, duration_us: int, gap_us: int
) -> tuple[Ints, Ints]:
    """The first and last fix of each stay.

    A stay is a maximal run within `radius_m` of its first fix, with no gap over `gap_us`, that
    lasts `duration_us`. A shorter run restarts at its second fix, so the cost is O(n) times the
    number of fixes in one `duration_us` at worst.
    """
    first = np.empty(len(time_us), np.int32)
    last = np.empty(len(time_us), np.int32)
    reach = chord_of(radius_m) ** 2
    stays = 0
    for u in range(len(bounds) - 1):
        start = bounds[u]
        while start < bounds[u + 1]:
            end = start
            while (
                end + 1 < bounds[u + 1]
                and time_us[end + 1] - time_us[end] <= gap_us
                and squared_chord(points, start, points, end + 1) <= reach
            ):
                end += 1
            if time_us[end] - time_us[start] >= duration_us:
                first[stays], last[stays] = start, end
                stays += 1
                start = end
            start += 1
    return first[:stays], last[:stays]


@kernel
def _near_box(points: Floats, rows: Ints, box_rows: Ints, reach: float) -> Ints:
    """Those of `rows` that are within reach of the bounding box of `box_rows`."""
    gaps = np.zeros(len(rows))
    for axis in range(3):
        low, high = 2.0, -2.0
        for row in box_rows:
            low, high = min(low, points[row, axis]), max(high, points[row, axis])
        for i in range(len(rows)):
            gaps[i] += max(low - points[rows[i], axis], points[rows[i], axis] - high, 0.0) ** 2
    return rows[gaps <= reach]


@kernel
def _touch(points: Floats, these: Ints, those: Ints, reach: float) -> bool:
    if squared_chord(points, these[0], points, those[0]) <= reach:
        return True
    these = _near_box(points, these, those, reach)
    those = _near_box(points, those, these, reach)
    for this in these:
        for that in those:
            if squared_chord(points, this, points, that) <= reach:
                return True
    return False


@kernel
def _cluster(points: Floats, radius_m: float) -> Ints:
    reach = chord_of(radius_m) ** 2
    side = math.sqrt(reach / 3)
    numbers = {(0, 0, 0): 0}
    numbers.clear()
    cell, cubes = np.empty(len(points), np.int32), np.empty((len(points), 3), np.int64)
    for i in range(len(points)):
        x, y = math.floor(points[i, 0] / side), math.floor(points[i, 1] / side)
        z = math.floor(points[i, 2] / side)
        cell[i] = numbers.setdefault((x, y, z), len(numbers))
        cubes[cell[i], 0], cubes[cell[i], 1], cubes[cell[i], 2] = x, y, z
    rows = np.empty(len(points), np.int32)
    starts = np.empty(len(numbers) + 1, np.int32)
    group_into(cell, rows, starts)
    parent = np.arange(len(numbers))
    for this in range(len(numbers)):
        x, y, z = cubes[this, 0], cubes[this, 1], cubes[this, 2]
        # Among few cubes, looking at all of them is quicker than looking up the neighbours.
        is_few = len(numbers) <= _FEW_CUBES
        for step in range(this if is_few else 62):
            that = step
            if not is_few:  # One of each opposite pair of the 5 x 5 x 5 neighbours.
                near = (x + step // 25 - 2, y + step // 5 % 5 - 2, z + step % 5 - 2)
                that = numbers[near] if near in numbers else this  # noqa: SIM401
            apart = max(abs(cubes[that, 0] - x), abs(cubes[that, 1] - y), abs(cubes[that, 2] - z))
            if that != this and apart <= 2:
                a, b = find_root(parent, this), find_root(parent, that)
                these = rows[starts[this] : starts[this + 1]]
                if a != b and _touch(points, these, rows[starts[that] : starts[that + 1]], reach):
                    parent[max(a, b)] = min(a, b)
    for i in range(len(points)):
        cell[i] = rows[starts[find_root(parent, as_int(cell[i]))]]
    return cell


@kernel
def first_of_place(points: Floats, bounds: Ints, radius_m: float) -> Ints:
    """DBSCAN with one sample in each slice: for each point, the first point of its cluster.

    Points fall into cubes whose diagonal is the radius, so a cube is one cluster however full it
    is, and only neighbouring cubes are compared. O(n) but for two crowded cubes that nearly touch.
    """
    first = np.empty(len(points), np.int32)
    for u in range(len(bounds) - 1):
        own = _cluster(points[bounds[u] : bounds[u + 1]], radius_m)
        for i in range(len(own)):
            first[bounds[u] + i] = bounds[u] + own[i]
    return first


@kernel
def first_positions(
    place: Ints, lat: Floats, lon: Floats, places: int
) -> tuple[Floats, Floats, Flags]:
    """The coordinates of each place's first visit, and whether another visit's differ. O(n)."""
    first_lat, first_lon, varies = np.empty(places), np.empty(places), np.zeros(places, np.bool_)
    for i in range(len(place) - 1, -1, -1):
        first_lat[np.uint32(place[i])], first_lon[np.uint32(place[i])] = lat[i], lon[i]
    for i in range(len(place)):
        at = np.uint32(place[i])  # An index that cannot be negative is not checked for that.
        if (lat[i] != first_lat[at]) | (lon[i] != first_lon[at]):
            varies[at] |= not (math.isnan(lat[i]) and math.isnan(first_lat[at]))
    return first_lat, first_lon, varies
