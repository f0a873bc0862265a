"""Visits from scans, stays from GPS fixes, and places from stays. Angles are in degrees."""

from math import asin, atan2, cos, degrees, hypot, radians, sin, sqrt

EARTH_RADIUS_M = 6_371_008.8


def distance_m(a, b):
    """The great-circle distance between two (lat, lon) points, by the haversine formula."""
    lat_a, lon_a, lat_b, lon_b = map(radians, (*a, *b))
    h = sin((lat_b - lat_a) / 2) ** 2 + cos(lat_a) * cos(lat_b) * sin((lon_b - lon_a) / 2) ** 2
    return 2 * EARTH_RADIUS_M * asin(sqrt(min(h, 1)))


def centroid(lats, lons):
    """The (lat, lon) towards which the sum of the points' unit vectors points."""
    points = [(radians(lat), radians(lon)) for lat, lon in zip(lats, lons, strict=True)]
    x = sum(cos(lat) * cos(lon) for lat, lon in points)
    y = sum(cos(lat) * sin(lon) for lat, lon in points)
    z = sum(sin(lat) for lat, _ in points)
    return degrees(atan2(z, hypot(x, y))), degrees(atan2(y, x))


def merge_scans(rows, gap_s=1800):
    """[(time, end, location)] from one user's ordered (time, location). A lone scan has no end."""
    runs = []
    for time, location in rows:
        if runs and runs[-1]["location"] == location and time - runs[-1]["times"][-1] <= gap_s:
            runs[-1]["times"].append(time)
        else:
            runs.append({"location": location, "times": [time]})
    return [
        (run["times"][0], run["times"][-1] if len(run["times"]) > 1 else None, run["location"])
        for run in runs
    ]


def stays(fixes, radius_m=200, duration_s=1800, gap_s=43200):
    """[(start, end, lat, lon)] from one user's ordered (time, lat, lon)."""
    found = []
    first = 0
    while first < len(fixes):
        run = [fixes[first]]
        for fix in fixes[first + 1 :]:
            if distance_m(run[0][1:], fix[1:]) > radius_m or fix[0] - run[-1][0] > gap_s:
                break
            run.append(fix)
        times, lats, lons = zip(*run, strict=True)
        if times[-1] - times[0] >= duration_s:
            found.append((times[0], times[-1], *centroid(lats, lons)))
            first += len(run)
        else:
            first += 1
    return found


def places(lats, lons, radius_m=30):
    """Each point's DBSCAN label, from 0 by first appearance.

    With one sample, a cluster is whatever can be reached in hops of at most `radius_m`.
    """
    points = list(zip(lats, lons, strict=True))
    labels = [None] * len(points)
    label = 0
    while None in labels:
        seed = labels.index(None)
        labels[seed] = label
        to_expand = [seed]
        while to_expand:
            here = points[to_expand.pop()]
            for i, there in enumerate(points):
                if labels[i] is None and distance_m(here, there) <= radius_m:
                    labels[i] = label
                    to_expand.append(i)
        label += 1
    return labels
