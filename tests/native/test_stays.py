from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from habitus.native import trajectories as stays
from habitus.native.shared import sphere
from twins import predictability as sphere_twin
from twins import stays as twin

METRE = 1 / 111_195


def one_user(values):
    return np.array([0, len(values)], np.int32)


def track(seed):
    """Fixes each minute or so: stops of any length joined by fast moves, with a few long gaps."""
    rng = np.random.default_rng(seed)
    moving = np.repeat(np.arange(40) % 2, rng.integers(3, 70, size=40))
    steps = rng.normal(size=(len(moving), 2)) * np.where(moving, 300, 8)[:, None] * METRE
    gaps = np.where(rng.random(len(moving)) < 0.003, 50_000, rng.integers(30, 90, len(moving)))
    return gaps.cumsum(), *(steps.cumsum(axis=0) + np.array([47, 8])).T.copy()


def stay_rows(time, lat, lon):
    points = sphere.unit_vectors(lat, lon)
    return stays.stay_runs(time, points, one_user(time), 200.0, 1800, 43_200)


@pytest.mark.parametrize("seed", range(5))
def test_scans_merge_as_their_twin_does(seed):
    rng = np.random.default_rng(seed)
    time, place = (
        rng.choice([0, 600, 1800, 1801], 200).cumsum(),
        rng.integers(2, size=200, dtype=np.int32),
    )
    runs = zip(*stays.scan_runs(time, place, one_user(time), 1800), strict=True)
    found = [
        (time[first], time[last] if last > first else None, place[first]) for first, last in runs
    ]
    assert found == twin.merge_scans(list(zip(time, place, strict=True)))


@pytest.mark.parametrize("seed", range(5))
def test_stays_equal_their_twin(seed):
    time, lat, lon = track(seed)
    first, last = stay_rows(time, lat, lon)
    expected = twin.stays(list(zip(time, lat, lon, strict=True)))
    assert len(expected) > 5
    assert list(zip(time[first], time[last], strict=True)) == [stay[:2] for stay in expected]


def test_stays_agree_with_trackintel_but_for_ending_at_their_own_last_fix():
    import geopandas
    import trackintel

    rng = np.random.default_rng(0)
    spots = rng.uniform(-0.1, 0.1, (25, 2)) + np.array([47, 8])
    legs = []
    for here, there in pairwise(spots):
        legs += [
            np.tile(here, (rng.choice([8, 15, 40, 200]), 1)),
            np.linspace(here, there, 6)[1:-1],
        ]
    lat, lon = (
        np.concatenate(legs) + rng.normal(size=(sum(map(len, legs)), 2)) * 10 * METRE
    ).T.copy()
    time = np.arange(len(lat)) * 60
    fixes = geopandas.GeoDataFrame(
        {"user_id": 1, "tracked_at": pd.to_datetime(time, unit="s", utc=True)},
        geometry=geopandas.points_from_xy(lon, lat),
        crs=4326,
    )
    _, theirs = trackintel.Positionfixes(fixes).generate_staypoints(
        dist_threshold=200, time_threshold=30, gap_threshold=720
    )
    first, last = stay_rows(time, lat, lon)
    assert len(first) > 5
    assert (theirs["started_at"].dt.as_unit("s").astype("int64")).tolist() == time[first].tolist()
    assert theirs["finished_at"].dt.as_unit("s").astype("int64").tolist() == time[last + 1].tolist()
    assert theirs.geometry.y.tolist() == pytest.approx(
        [lat[a : b + 1].mean() for a, b in zip(first, last, strict=True)], abs=METRE
    )


@pytest.mark.parametrize(("lat", "lon"), [(40, -74), (0, 179.9995), (89.99, 0)])
def test_places_equal_their_twin(lat, lon):
    north, east = np.random.default_rng(3).uniform(0, 420 * METRE, (2, 160))
    lats, lons = lat + north, (lon + east / np.cos(np.radians(lat)) + 180) % 360 - 180
    first = stays.first_of_place(sphere.unit_vectors(lats, lons), one_user(lats), 30.0)
    expected = twin.places(lats, lons)
    assert 5 < max(expected) < 150
    assert np.unique(first, return_inverse=True)[1].tolist() == list(expected)


def test_two_crowds_of_50000_just_out_of_reach_are_two_places():
    north, east = np.random.default_rng(0).uniform(0, 20 * METRE, (2, 100_000))
    north[50_000:] += 50.5 * METRE
    first = stays.first_of_place(sphere.unit_vectors(north + 1, east + 1), one_user(north), 30.0)
    assert first.tolist() == [0] * 50_000 + [50_000] * 50_000


def radius(lat, lon):
    return sphere.radius_of_gyration_m(np.array(lat, float), np.array(lon, float), one_user(lat))[0]


def test_distances_of_every_length_equal_the_haversine_formula():
    rng = np.random.default_rng(0)
    lat, lon = rng.uniform(-89, 89, 400), rng.uniform(-400, 400, 400)
    step = 10 ** rng.uniform(-4, 2.2, (2, 400))
    other_lat, other_lon = np.clip(lat + step[0], -90, 90), lon + step[1]
    found = sphere.distances_m(
        sphere.unit_vectors(lat, lon), sphere.unit_vectors(other_lat, other_lon)
    )
    pairs = zip(zip(lat, lon, strict=True), zip(other_lat, other_lon, strict=True), strict=True)
    assert found == pytest.approx([twin.distance_m(a, b) for a, b in pairs], rel=1e-9, abs=1e-6)


def test_places_among_many_cubes_are_the_components_of_near_points():
    lat, lon = 50 + np.random.default_rng(0).random((2, 3000)) / 30
    points = sphere.unit_vectors(lat, lon)
    near = squareform(pdist(points)) * sphere.EARTH_RADIUS_M <= 40
    _, expected = connected_components(near)
    first = stays.first_of_place(points, one_user(lat), 40.0)
    assert np.unique(first, return_inverse=True)[1].tolist() == expected.tolist()


def test_the_radius_of_gyration_crosses_the_date_line():
    assert radius([0, 0], [179.99, -179.99]) == pytest.approx(1112, abs=1)


def test_the_radius_of_gyration_equals_its_twin_and_skips_missing_positions():
    lat, lon = np.random.default_rng(0).uniform(-60, 60, (2, 30))
    assert radius([*lat, np.nan], [*lon, np.nan]) == pytest.approx(
        sphere_twin.radius_of_gyration_m(lat, lon)
    )
    assert np.isnan(radius([np.nan], [np.nan]))
