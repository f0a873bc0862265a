"""Unicity against brute force."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import habitus
from commuters import Commuters
from habitus.udfs import risk
from support import DAY, HOUR, MONDAY, as_table
from twins.visits import Visit


def crowd(seed, users=60):
    """Few places and days, so that points are often shared."""
    rng = np.random.default_rng(seed)
    return [
        Visit(f"u{user}", MONDAY + int(rng.integers(2 * DAY)), -5 * HOUR, f"p{rng.zipf(2) % 4}")
        for user in range(users)
        for _ in range(rng.choice([1, 4, 12, 30]))
    ]


def points_of(visits, hours):
    found = defaultdict(set)
    for visit in visits:
        found[visit.user].add((visit.location, (visit.time + visit.offset) // (hours * HOUR)))
    return found


def is_unique(known, points):
    return sum(set(known) <= own for own in points.values()) == 1


@pytest.mark.parametrize(("seed", "sample"), [(0, 5000), (1, 25)])
def test_unicity_equals_brute_force_on_the_points_that_were_drawn(spark, monkeypatch, seed, sample):
    visits, drawn, original = crowd(seed), [], risk.Targets.of
    monkeypatch.setattr(risk.Targets, "of", lambda rows: drawn.append(rows) or original(rows))
    found = habitus.risk(as_table(visits), sample_users=sample).unicity.to_pylist()
    by_user = drawn[0].to_pandas().sort_values("position").groupby(["hours", "user_id"])
    known = {key: [*zip(own["area"], own["slot"], strict=True)] for key, own in by_user}
    assert (len(known), len(found)) == (4 * min(sample, 60), 20)
    for row in found:
        points, count = points_of(visits, row["hours"]), row["points"]
        own = {user: each for (hours, user), each in known.items() if hours == row["hours"]}
        assert all(len(points[user] & {*own[user]}) == min(len(points[user]), 5) for user in own)
        tried = [is_unique(each[:count], points) for each in own.values() if len(each) >= count]
        assert (row["users"], row["unique_share"]) == (len(tried), np.mean(tried))


def test_the_draws_are_uniform_over_each_users_distinct_points():
    visits = crowd(2)
    points = points_of(visits, 3)
    pairs = [list(combinations(own, 2)) for own in points.values() if len(own) >= 2]
    expected = np.mean([np.mean([is_unique(pair, points) for pair in own]) for own in pairs])
    runs = (habitus.unicity(as_table(visits), seed=seed).to_pandas() for seed in range(60))
    shares = pd.concat(runs).query("hours == 3 and points == 2")["unique_share"]
    assert shares.mean() == pytest.approx(expected, abs=0.02)


@pytest.mark.spark
def test_it_is_the_same_in_memory_and_says_what_it_means(spark):
    table = as_table(crowd(3))
    found, expected = habitus.risk(spark.createDataFrame(table)), habitus.unicity(table)
    assert found.unicity.orderBy("hours", "points").toArrow().to_pylist() == expected.to_pylist()
    share = expected["unique_share"][3].as_py()
    assert f"4 known visits single out {share:.1%} of people, so pseudonyms" in found.summary()[0]


def test_people_who_go_everywhere_together_are_not_singled_out_by_their_own_place_ids():
    track = Commuters(0, people=1).fixes()
    pair = pd.concat([track, track.assign(user_id=1)])
    assert habitus.unicity(pair, rows="fixes")["unique_share"].max() == 0


def test_the_finding_rests_on_the_few_who_are_singled_out_and_not_on_all_who_were_tried(spark):
    places = {f"u{user}": "shared" if user >= 3 else f"own{user}" for user in range(40)}
    visits = [
        Visit(user, MONDAY + day * DAY, 0, place)
        for user, place in places.items()
        for day in range(4)
    ]
    [finding] = habitus.risk(spark.createDataFrame(as_table(visits)))["findings"].collect()
    assert (finding.value, finding.people) == (pytest.approx(3 / 40), 3)
