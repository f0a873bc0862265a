from collections import Counter
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from habitus.jobs.motifs.days import Tallies
from habitus.jobs.motifs.expectation import expected_days
from habitus.native.motifs import candidates as kernels
from habitus.udfs.motifs.topology import describe, topology_of
from twins import motifs as twin


def count(days, limit=10**9):
    """The keys of the days' candidates, the candidates as the twin writes them, and their days."""
    names = sorted({activity for day in days for activity in day})
    steps = np.array([names.index(activity) for day in days for activity in day], np.int16)
    bounds = np.cumsum([0, *map(len, days)]).astype(np.int32)
    keys, counts, _ = kernels.count_candidates(steps, bounds, np.ones(len(days), np.int64), limit)
    described = pa.table(describe(keys, names)).to_pylist()
    return keys, [(row["topology"], tuple(row["activities"])) for row in described], counts


def random_days(seed, activities, days=25, longest=11):
    rng = np.random.default_rng(seed)
    walks = (
        rng.integers(1, activities, size=rng.integers(2, longest)).cumsum() for _ in range(days)
    )
    return [tuple(f"{step % activities:03}" for step in walk) for walk in walks]


def test_the_check_days():
    assert len(count(["RCOCR"])[1]) == 15
    assert ("AB,BA", ("R", "C")) in count(["RCOCR"])[1]
    assert {(topology, "".join(activities)) for topology, activities in count(["FSFE"])[1]} == {
        *[("AB", "FS"), ("AB", "SF"), ("AB", "FE"), ("AB,BA", "FS")],
        *[("AB,BC", "SFE"), ("AB,AC", "FSE"), ("AB,BA,AC", "FSE")],
    }


def test_the_papers_counts_of_shapes():
    days = [day for day in product("ABCDEFG", repeat=5) if all(a != b for a, b in pairwise(day))]
    shapes = [topology_of(code) for code in (count(days)[0] >> kernels.TOPOLOGY_SHIFT).tolist()]
    assert len({shape for shape in shapes if shape.group == "sequential_high"}) == 19
    assert sum(shape.name == "Triple_chain" for shape in shapes) == 840


@pytest.mark.parametrize("activities", [2, 3, 5, 7, 400])
def test_candidates_equal_their_twin(activities):
    days = random_days(activities, activities)
    _, candidates, counts = count(days)
    assert dict(zip(candidates, counts, strict=True)) == twin.candidate_days(days)


@pytest.mark.parametrize("activities", [3, 7])
def test_each_day_holds_the_motifs_that_are_among_its_twins_candidates(activities):
    days = random_days(activities, activities)
    keys, candidates, _ = count(days)
    steps = np.array([int(activity) for day in days for activity in day], np.int16)
    bounds = np.cumsum([0, *map(len, days)]).astype(np.int32)
    held, held_bounds = kernels.held_motifs(steps, bounds, keys[::3].copy())
    for day, (first, last) in zip(days, pairwise(held_bounds), strict=True):
        expected = set(candidates[::3]) & set(twin.candidate_days([day]))
        assert sorted(candidates[::3][i] for i in held[first:last]) == sorted(expected)


def test_a_full_day_over_400_activities_finishes_with_each_pair_of_edges():
    [day] = [tuple(f"{step:03}" for step in np.random.default_rng(0).permutation(400)[:144])]
    sizes = Counter(topology.count(",") + 1 for topology, _ in count([day])[1])
    assert sizes == {1: 143, 2: 143 * 142 // 2, 3: 141}


def test_counting_stops_once_it_holds_too_many_candidates():
    assert len(count(["ABC", "DEF", "GHI"], limit=4)[1]) == 6


@pytest.mark.parametrize("dead_end", [False, True])
def test_expected_days_equal_a_sum_over_all_possible_days(dead_end):
    days = random_days(5, 3, days=12, longest=7) + [("000", "001", "end")] * dead_end
    names = sorted({activity for day in days for activity in day})
    steps = Counter((names.index(a), names.index(b)) for day in days for a, b in pairwise(day))
    tallies = Tallies(
        np.bincount([len(day) for day in days]),
        np.bincount([names.index(day[0]) for day in days], minlength=len(names)),
        pd.DataFrame(
            [(*step, n) for step, n in steps.items()], columns=["first", "second", "days"]
        ),
    )
    keys, candidates, _ = count(days)
    expected = [twin.expected_days(days, candidate) for candidate in candidates[::9]]
    assert expected_days(keys[::9], tallies) == pytest.approx(expected)
