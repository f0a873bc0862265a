import math

import numpy as np
import pytest

from habitus.native.predictability import entropy as kernels
from habitus.native.shared.chance import shuffled, text_keys
from support import HOUR, MONDAY, packed
from twins import predictability as twin
from twins.visits import Visit


@pytest.mark.parametrize(
    ("entropy", "places", "pi"),
    [
        (0.8, 50, 0.925585679),
        (1.0, 4, 0.810710375),
        (2.0, 10, 0.660628066),
        (0.0, 5, 1),
        (3.0, 1, 1),
        (2.5, 4, 0.25),
    ],
)
def test_fano_check_values(entropy, places, pi):
    assert kernels.fano(entropy, places) == pytest.approx(pi, abs=1e-9)


@pytest.mark.parametrize("places", [2, 3, 17, 1000, 10**6])
def test_fano_equals_bisection_up_to_both_ends(places):
    for share in 1e-12, 1e-6, *np.linspace(0.01, 0.99, 25), 1 - 1e-6, 1 - 1e-9:
        entropy = share * math.log2(places)
        assert kernels.fano(entropy, places) == pytest.approx(twin.fano(entropy, places), abs=1e-8)


def test_shannon_entropy_equals_its_twin():
    rng = np.random.default_rng(1)
    sequences = [rng.zipf(1.6, size=rng.integers(1, 90)).tolist() for _ in range(40)]
    sequences.append(rng.integers(2, size=5000).tolist())
    places = np.array([len(set(each)) for each in sequences], np.int32)
    expected = [twin.entropies(each)[1] for each in sequences]
    assert kernels.shannon_entropies(*packed(sequences), places) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_slots_equal_their_twin(seed):
    rng = np.random.default_rng(seed)
    hours, places = np.sort(rng.integers(1000, size=500)), rng.zipf(1.8, size=500).tolist()
    visits = [
        Visit("u", MONDAY + int(hour) * HOUR, 0, place)
        for hour, place in zip(hours, places, strict=True)
    ]
    widths, sums = np.array([1, 3, 24]), np.zeros((1, 3, 168, 2), np.int64)
    hour = (hours % 168).astype(np.int32)
    kernels.add_slot_predictabilities(
        hour, *packed([places]), widths, np.zeros(1, np.int32), 2, sums
    )
    for width, slots in zip(widths, sums[0], strict=True):
        found = {slot: pi / kernels.FIXED_POINT for slot, (users, pi) in enumerate(slots) if users}
        assert found == pytest.approx(twin.slot_predictability(visits, width), abs=1e-7)


def test_each_order_of_three_is_equally_likely_across_users():
    users = 6000
    text = np.frombuffer("".join(f"{user:04}" for user in range(users)).encode(), np.uint8)
    keys = text_keys(text, np.arange(users + 1, dtype=np.int32) * 4, 0)
    orders = shuffled(*packed(["abc"] * users), keys, np.zeros(users, bool)).reshape(-1, 3)
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert (np.sort(distinct) == [0, 1, 2]).all()
    assert counts == pytest.approx([1000] * 6, rel=0.1)
