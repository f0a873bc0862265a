from collections import Counter

import numpy as np
import pytest

import habitus
from support import DAY, HOUR, MONDAY, as_table, rows
from twins import motifs as twin
from twins.visits import Visit

DEMANDS = {"first three": ("act0", "act1", "act2"), "absent": ("act0", "act1", "Golf")}


@pytest.fixture(scope="module")
def found(frame):
    return habitus.motifs(frame, demands=DEMANDS, simple_share=0.05, complex_share=0.02)


@pytest.fixture(scope="module")
def days(visits):
    return [day for _, day in twin.day_sequences(visits)]


@pytest.fixture(scope="module")
def motifs_at(days, visits):
    """The twin's motifs at a factor of the thresholds of `found`."""
    users = twin.candidate_users(twin.day_sequences(visits))

    def at(factor):
        simple = twin.motifs(days, factor * 10)
        passing = {key: n for key, n in simple.items() if key[0] in ("AB", "AB,BA", "AB,BC")}
        passing |= twin.motifs(days, factor * 20)
        return {key: n for key, n in passing.items() if users[key] >= 3}

    return at


@pytest.fixture(scope="module")
def motifs(motifs_at):
    return motifs_at(1)


def keyed(frame, value):
    return {
        (topology, tuple(names)): v
        for topology, names, v in rows(frame, "topology", "activities", value)
    }


def test_candidates_equal_their_twin(found, days):
    assert keyed(found.motif_candidates, "days") == twin.candidate_days(days)


def test_motifs_equal_their_twin(found, motifs):
    assert len(motifs) > 50
    assert keyed(found.motifs, "days") == motifs


def test_coverage_equals_its_twin(found, days, motifs):
    topologies = rows(found.motif_topologies, "topology", "days", "eligible_days", "mcr")
    assert {row[0]: row[1:3] for row in topologies} == twin.topology_coverage(days, motifs)
    assert all(mcr == covered / eligible for _, covered, eligible, mcr in topologies)
    groups = rows(found.motif_groups, "group", "days", "eligible_days")
    assert {row[0]: row[1:] for row in groups} == twin.group_coverage(days, motifs)


def test_the_sweep_equals_its_twin_at_each_factor(found, days, motifs_at):
    expected = [
        (factor, group, *counts)
        for factor in (0.8, 1.0, 1.2)
        for group, counts in twin.group_coverage(days, motifs_at(factor)).items()
    ]
    assert set(rows(found.motif_sweep, "factor", "group", "days", "eligible_days")) == set(expected)


def test_ratios_are_shares_of_their_topology(found, motifs):
    total, role, demand = Counter(), Counter(), Counter()
    for (topology, names), days in motifs.items():
        total[topology] += days
        role.update(
            {(topology, node, name): days for node, name in zip("ABCD", names, strict=False)}
        )
        demand[topology] += days * (set(names) == set(DEMANDS["first three"]))
    assert keyed(found.motifs, "cor") == {key: days / total[key[0]] for key, days in motifs.items()}
    roles = rows(found.motif_roles, "topology", "node", "activity", "cor")
    assert {row[:3]: row[3] for row in roles} == {key: n / total[key[0]] for key, n in role.items()}
    three_nodes = {topology for topology, names in motifs if len(names) == 3}
    assert set(rows(found.motif_demands, "demand", "topology", "cor")) == {
        ("first three", topology, demand[topology] / total[topology]) for topology in three_nodes
    }


def test_bridges_are_the_two_edge_motifs_with_a_break(found, motifs):
    expected = {
        tuple(names["ABCD".index(node)] for node in topology.replace(",", "")): days
        for (topology, names), days in motifs.items()
        if len(topology) == 5 and topology[3] != "B"
    }
    bridges = rows(
        found.motif_bridges,
        "first_from",
        "bridge_from",
        "bridge_to",
        "second_to",
        "days",
        "bridge_days",
    )
    assert {row[:4]: row[4] for row in bridges} == expected
    assert all(
        row[5] == sum(n for key, n in expected.items() if key[1:3] == row[1:3]) for row in bridges
    )


def test_user_shares_equal_their_twin(found, visits, motifs):
    joined = found.user_motifs.join(found.motifs.drop("days"), "motif_id")
    shares = {
        (u, t, tuple(a)): s
        for u, t, a, s in rows(joined, "user_id", "topology", "activities", "share")
    }
    assert shares == pytest.approx(twin.user_shares(twin.day_sequences(visits), motifs))
    assert keyed(found.motifs, "users") == Counter(key[1:] for key in shares)


def visits_of(days, offset=0):
    return [
        Visit("u", MONDAY + day * DAY + (6 + step) * HOUR - offset, offset, name, name)
        for day, names in enumerate(days)
        for step, name in enumerate(names)
    ]


def test_lift_singles_out_a_planted_triple_among_400_activities(spark):
    rng = np.random.default_rng(0)
    days = [[f"a{step}" for step in rng.permutation(400)[:4]] for _ in range(1500)]
    days += [["a1", "a2", "a3"], ["a4", "a2", "a5"], ["a6", "a2", "a7"]] * 60
    found = habitus.motifs(spark.createDataFrame(as_table(visits_of(days))), min_place_visits=0)
    lift = dict(rows(found.motifs, "motif", "lift"))
    assert lift["a1 → a2 → a3"] > 2.5 * lift["a1 → a2"]
    assert found.motif_candidates.count() == len(twin.candidate_days([tuple(day) for day in days]))


def test_an_evening_in_new_york_is_one_day(spark):
    visits = [
        Visit("u", MONDAY + day * DAY + (hour + 5) * HOUR, -5 * HOUR, name, name)
        for day in range(10)
        for hour, name in ((18, "Food"), (22, "Bar"), (25, "Home"))
    ]
    found = habitus.motifs(spark.createDataFrame(as_table(visits)))
    assert dict(rows(found.motifs, "motif", "days"))["Food → Bar → Home"] == 10


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.drop("activity"), {"min_place_visits": 10**6}, "Home, Work and Other"),
        (lambda frame: frame, {"min_place_visits": 10**6}, "motifs.min_place_visits"),
        (lambda frame: frame, {"min_days": 10**6}, "motifs.min_days"),
    ],
)
def test_too_little_data_gives_empty_tables_and_the_reason(frame, found, change, options, message):
    nothing = habitus.motifs(change(frame), **options)
    assert nothing.motifs.isEmpty()
    assert nothing.motifs.dtypes == found.motifs.dtypes
    assert message in nothing.summary()[1]


def test_too_many_motifs_are_refused_by_name(frame):
    with pytest.raises(habitus.HabitusError, match=r"motifs\.max_motifs"):
        habitus.motifs(frame, max_motifs=3)


def test_a_user_with_too_long_a_day_is_set_aside_and_named_and_the_job_goes_on(spark):
    ordinary = visits_of([["Home", "Work", "Home"]] * 10)
    bot = [
        Visit("bot", MONDAY + 6 * HOUR + 900 * n, 0, "ab"[n % 2], "ab"[n % 2]) for n in range(30)
    ]
    found = habitus.motifs(spark.createDataFrame(as_table(ordinary + bot)), max_day_length=20)
    assert rows(found.motifs) == rows(
        habitus.motifs(spark.createDataFrame(as_table(ordinary))).motifs
    )
    assert found.summary()[-2:] == [
        "Set aside 1 user with a day of more than 20 activities (motifs.max_day_length).",
        "Set aside: bot (30 activities).",
    ]
