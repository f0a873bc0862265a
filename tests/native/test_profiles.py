import numpy as np
import pandas as pd
import pytest

import habitus
from twins import profiles as twin


def features(places, positions=None):
    table = pd.DataFrame({"user_id": "u", "time": range(len(places)), "location_id": list(places)})
    if positions:
        table[["lat", "lon"]] = [positions[place] for place in places]
    [row] = (
        habitus.graph_features(table, min_visits=2, min_places=2)
        .drop(columns="user_id")
        .to_dict("records")
    )
    return {name: None if pd.isna(value) else value for name, value in row.items()}


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ("HWHWHSHWGH", (0.42345, 0.73227, None, None, 2.25, 1.5)),
        ("HWHWHSHXYX", (0.96771, 0.40240, None, None, 2.0, 1.34164)),
        ("HHAHXY", (1.47738, 0, None, None, 1.5, 1.0)),
    ],
)
def test_the_check_values(places, expected):
    assert tuple(features(places).values()) == pytest.approx(expected, abs=1e-5)


def history(seed):
    """Favourite places, a walk along a street or all places alike, perhaps leaving for good."""
    rng = np.random.default_rng(seed)
    n = rng.choice([5, 30, 300])
    places = [rng.zipf(1.4, n) % 90, rng.choice([-1, 0, 1], n).cumsum(), rng.integers(n, size=n)][
        seed % 3
    ]
    return [-99, *places.tolist(), *range(1000, 1000 + seed % 4)]


@pytest.mark.parametrize("seed", range(36))
def test_equals_its_twin(seed):
    places, rng = history(seed), np.random.default_rng(seed)
    positions = {place: (47 + rng.random(), 8 + rng.random()) for place in places}
    assert features(places, positions) == pytest.approx(twin.features(places, positions), abs=1e-5)


def test_the_walk_values_equal_a_long_simulation():
    places = [*(np.random.default_rng(0).zipf(1.5, 400) % 60).tolist(), 70, 71, 70]
    journey, hub = twin.simulated_walk(places, 100_000, np.random.default_rng(1))
    found = features(places)
    assert found["journey_length"] == pytest.approx(journey, rel=0.02)
    assert found["hub_size"] == pytest.approx(hub, abs=1.01 / len(set(places)) ** 0.5)


@pytest.mark.parametrize("shape", ["anywhere", "street"])
def test_20000_places_need_no_dense_matrix(shape):
    # On a closed tour the walk's visits are the tour's own, which gives the mean journey.
    street = np.arange(20_000)
    tour = (
        np.random.default_rng(0).integers(20_000, size=150_000)
        if shape == "anywhere"
        else np.r_[street, street[-2:0:-1]]
    )
    table = (
        pd.DataFrame({"place": tour, "next": np.roll(tour, -1)})
        .groupby("place")["next"]
        .agg(["nunique", "size"])
    )
    home_visits = max(zip(table["nunique"], table["size"], strict=True))[1]
    assert features([*tour, tour[0]])["journey_length"] == pytest.approx(
        len(tour) / home_visits, rel=1e-6
    )
