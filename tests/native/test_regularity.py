import numpy as np
import pytest

from habitus.native.regularity import random_irregularity, score_chronologies
from twins import regularity as twin


def score(windows, width):
    times = np.array(
        [n * width + offset for n, window in enumerate(windows) for offset in window], np.int64
    )
    bounds = np.array([0, len(times)], np.int32)
    return score_chronologies(
        times, np.zeros(len(times), np.int32), bounds, width, len(windows), 1, 1
    )[2].tolist()


def test_the_check_values():
    assert score([[4], [6]], 10) == [pytest.approx(0.2262741700, abs=1e-10)]
    assert score([[2, 6], [2, 6], [2, 8]], 10) == [pytest.approx(0.2177435301, abs=1e-10)]


def test_equal_windows_score_exactly_zero():
    assert score([[0, 3_600_000_001, 7_000_000_003]] * 3, 604_800_000_000) == [0]


def test_an_empty_window_is_not_scored():
    assert score([[1, 2], [], [1, 2]], 10) == []


@pytest.mark.parametrize("seed", range(30))
def test_equals_its_twin_with_repeats_shared_fences_and_any_order(seed):
    rng = np.random.default_rng(seed)
    windows = [
        rng.integers(25, size=rng.integers(1, 9)).tolist() for _ in range(rng.integers(2, 7))
    ]
    assert score(windows, 25) == [
        pytest.approx(twin.irregularity([sorted(set(w)) for w in windows], 25))
    ]


@pytest.mark.parametrize(
    "counts", [(2, 2, 2, 2), (10, 10, 10, 10), (1, 1), (2, 9, 3, 30), (3,) * 7]
)
def test_the_random_baseline_equals_a_simulation(counts):
    simulated = twin.random_irregularity(counts, 600, np.random.default_rng(0))
    assert random_irregularity(np.array([counts], np.int32))[0] == pytest.approx(
        simulated, abs=0.02
    )


def test_the_random_baseline_depends_on_the_counts_alone():
    counts = np.array([[2, 3, 4, 5], [9, 9, 9, 9], [5, 4, 3, 2], [2, 2, 2, 2]], np.int32)
    together = random_irregularity(counts)
    assert together.tolist() == [random_irregularity(row[None])[0] for row in counts]
    assert together[0] == together[2]
