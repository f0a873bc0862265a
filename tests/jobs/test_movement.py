"""Movement against its twins, and on people whose homes and workplaces are known."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import habitus
from commuters import Commuters
from support import DAY, HOUR, MONDAY, as_table, random_visits
from twins import movement as twin
from twins.visits import Visit, by_user, local_time


def mixed_visits(seed):
    """Users with check-ins, with ends, with no activities, and with taps. Some lack positions."""
    rng, found = np.random.default_rng(seed), []
    for user, own in by_user(random_visits(seed, users=16)).items():
        kind = int(user[1:]) % 4
        for visit in {visit.time: visit for visit in own}.values():
            activity = "Residence" if visit.activity == "act1" else visit.activity
            visit = visit._replace(activity=activity if kind < 2 else None)
            if kind % 2 and rng.random() < 0.8:
                visit = visit._replace(end=visit.time + 60 * int(rng.exponential(300)))
            if kind == 3:
                visit = visit._replace(end=None, direction=str(rng.choice(["entry", "exit"])))
            found.append(visit._replace(lat=None, lon=None) if rng.random() < 0.05 else visit)
    return found


@pytest.fixture(scope="module", params=[0, 1])
def case(request, spark):
    visits = mixed_visits(request.param)
    return by_user(visits), as_table(visits), habitus.movement(as_table(visits))


def test_each_users_home_work_and_measures_equal_the_twins(case):
    users, _, found = case
    names = "distance_m", "longest_jump_m", "k_radius_m", "farthest_from_home_m"
    rows = found.mobility.to_pylist()
    assert len(rows) == len(users)
    assert sum(bool(row["home"] and row["work"]) for row in rows) > 4
    for row in rows:
        own = users[row["user_id"]]
        assert (row["home"], row["work"]) == twin.home_and_work(own), row["user_id"]
        assert [row[name] for name in names] == pytest.approx(twin.measures(own), abs=1e-5)


def test_trips_and_flows_equal_the_twins(case):
    users, _, found = case
    trips = [pair for own in users.values() for pair in twin.trips(own)]
    stored = [
        (row["user_id"], row["origin"], row["destination"], row["arrival"].timestamp())
        for row in found.trips.to_pylist()
    ]
    assert sorted(stored) == sorted((a.user, a.location, b.location, b.time) for a, b in trips)

    flows, timed = defaultdict(list), Counter()
    for a, b in trips:
        flows[a.location, b.location].append(a.user)
        leaves = min(local_time(a._replace(time=twin.leaves(a))), local_time(b))
        band = max(hour for hour in (0, 7, 10, 16, 19) if hour <= leaves.hour)
        timed[a.location, b.location, "weekends" if leaves.weekday() > 4 else "weekdays", band] += 1
    assert {
        (row["origin"], row["destination"]): (row["trips"], row["users"])
        for row in found.flows.to_pylist()
    } == {pair: (len(who), len(set(who))) for pair, who in flows.items()}
    assert {
        (row["origin"], row["destination"], row["days"], row["from_hour"]): row["trips"]
        for row in found.flow_times.to_pylist()
    } == timed
    taps = sum(bool(visit.direction) for own in users.values() for visit in own)
    unpaired = taps - 2 * sum(bool(a.direction) for a, _ in trips)
    assert f"Left out {unpaired:,} taps in no trip" in " ".join(found.summary())


def test_places_equal_a_count_by_hand(case):
    users, _, found = case
    visits, stays = defaultdict(list), defaultdict(list)
    for visit in (visit for own in users.values() for visit in own):
        visits[visit.location].append(visit)
    for stay in found.stays.drop_columns(["lat", "lon", "activity"]).drop_null().to_pylist():
        stays[stay["location_id"]].append((stay["end_time"] - stay["time"]).total_seconds() / 60)
    assert len(found.places) == len(visits)
    for row in found.places.to_pylist():
        who, lengths = (
            Counter(visit.user for visit in visits[row["location_id"]]),
            stays[row["location_id"]],
        )
        assert (row["visits"], row["users"]) == (who.total(), len(who))
        assert row["user_entropy"] == pytest.approx(entropy([*who.values()], base=2), abs=1e-7)
        assert row["median_stay_minutes"] == (median(lengths) if lengths else None)
    arrivals = Counter(
        (place, 24 * local_time(visit).weekday() + local_time(visit).hour)
        for place, own in visits.items()
        for visit in own
        if visit.direction != "entry"
    )
    hours = found.place_hours.to_pylist()
    assert {(row["location_id"], row["slot"]): row["arrivals"] for row in hours} == arrivals


def test_day_shapes_equal_the_twins(case):
    users, _, found = case
    shapes = {}
    for row in found.day_shapes.to_pylist():
        edges = [tuple(move) for move in row["shape"].split(",") if len(move) == 2]
        shapes["large" if row["edges"] is None else twin.canonical(edges)] = (
            row["days"],
            row["users"],
        )
    each = [twin.day_shapes(own) for own in users.values()]
    days = Counter(shape for own in each for shape in own)
    assert len(shapes) == len(found.day_shapes) > 30
    assert shapes == {shape: (days[shape], sum(shape in own for own in each)) for shape in days}


def test_distributions_ranks_and_exploration_equal_a_count_by_hand(case):
    users, _, found = case
    waits = [b.time - a.time for own in users.values() for a, b in pairwise(own)]
    steps = found.movement_distribution.to_pandas().fillna(np.inf).query("measure == 'wait_s'")
    assert steps["count"].sum() == len(waits)
    for step in steps.itertuples():
        assert step.count == sum(step.low <= wait < step.high for wait in waits)
    histories = [[visit.location for visit in own] for own in users.values()]
    first = np.mean([Counter(own).most_common()[0][1] / len(own) for own in histories])
    ranks = found.place_ranks.to_pandas().set_index("rank")["share"]
    assert (ranks[1], ranks.sum()) == pytest.approx((first, 1))
    seen = [len(set(own[:20])) for own in histories if len(own) >= 20]
    assert {
        "visits": 20,
        "places": np.mean(seen),
        "users": len(seen),
    } in found.exploration.to_pylist()


@pytest.mark.spark
@pytest.mark.parametrize("name", ["stays", "trips", "mobility", "homes", "flows", "day_shapes"])
def test_a_function_gives_the_jobs_table_in_memory_and_on_an_engine(case, spark, name):
    _, table, found = case
    in_memory = getattr(habitus, name)(table)
    on_engine = getattr(habitus, name)(spark.createDataFrame(table)).toArrow()
    whole = found["mobility" if name == "homes" else name].select(in_memory.column_names)
    first, *others = (
        sorted(map(repr, each.cast(whole.schema).to_pylist()))
        for each in (whole, in_memory, on_engine)
    )
    assert others == [first, first]


@pytest.mark.parametrize("ids", [int, str])
def test_a_large_table_in_pieces_gives_what_it_gives_whole(monkeypatch, ids):
    table = Commuters(0, people=30).check_ins().astype({"user_id": ids, "location_id": ids})
    table = table if ids is int else table.sample(frac=1, random_state=0)
    functions = habitus.mobility, habitus.flows, habitus.day_shapes, habitus.entropy

    def results():
        found = (function(table) for function in functions)
        return [rows.sort_values([*rows.columns], ignore_index=True) for rows in found]

    whole = results()
    monkeypatch.setattr("habitus.api.pieces._SHARED_FROM_ROWS", 10)
    monkeypatch.setattr("habitus.api.pieces._PIECE_ROWS", 200)
    for expected, found in zip(whole, results(), strict=True):
        pd.testing.assert_frame_equal(found, expected)


def test_radii_and_jumps_need_no_places(case, spark):
    _, table, found = case
    bare = table.select(["user_id", "time", "lat", "lon"])
    expected = found.mobility.to_pandas().set_index("user_id").sort_index()
    for given, to_pandas in (
        (bare, "to_pandas"),
        (spark.createDataFrame(bare.drop_null()), "toPandas"),
    ):
        radii, jumps = (
            getattr(function(given), to_pandas)().set_index("user_id").sort_index().squeeze()
            for function in (habitus.radius_of_gyration, habitus.jump_lengths)
        )
        assert radii.tolist() == pytest.approx(expected["radius_of_gyration_m"].tolist())
        assert jumps.map(sum).tolist() == pytest.approx(expected["distance_m"].tolist())


@pytest.mark.parametrize("source", ["fixes", "check_ins", "taps"])
def test_nearly_all_known_homes_and_workplaces_are_found(source):
    people = Commuters(1)
    found = habitus.mobility(getattr(people, source)(), rows="fixes" if source == "fixes" else None)
    for role, truth in ("home", people.home), ("work", people.work):
        own = truth[found["user_id"]]
        off = np.hypot(
            found[f"{role}_lat"] - people.lat[own], found[f"{role}_lon"] - people.lon[own]
        )
        assert (off < 0.001).sum() >= 95, role


@pytest.mark.parametrize("source", ["fixes", "taps"])
def test_with_no_activities_motifs_run_on_home_work_and_other(spark, source):
    table = getattr(Commuters(2, people=20), source)()
    found = habitus.motifs(table, rows="fixes" if source == "fixes" else None)
    assert "motifs use Home, Work and Other" in " ".join(found.summary())
    days = found.motifs.set_index("motif")["days"]
    assert days["Home → Work"] == pytest.approx(20 * 20 * 0.85 * 0.9, rel=0.12)
    assert days["Home → Work → Home"] > 50


def test_taps_at_one_minute_pair_up_whatever_their_stations_are_called():
    taps = [(0, "m", "entry"), (20, "z", "exit"), (20, "a", "entry"), (40, "k", "exit")]
    taps += [(600, "y", "entry"), (600, "b", "exit")]
    table = as_table(
        [Visit("u", MONDAY + 60 * minute, 0, place, direction=way) for minute, place, way in taps]
    )
    trips = habitus.trips(table).to_pandas()
    assert [*(trips["origin"] + trips["destination"])] == ["mz", "ak", "yb"]


def test_two_nights_make_no_home_and_only_a_residence_can_be_one():
    def home(*nights):
        visits = [
            Visit("u", MONDAY + day * DAY + 23 * HOUR, 0, *at) for day, at in enumerate(nights)
        ]
        return habitus.homes(as_table(visits))["home"][0].as_py()

    flat, bar = ("flat", "Residence"), ("bar", "Entertainment")
    assert home(*[("flat", None)] * 2) is None
    assert home(*[bar] * 5, *[flat] * 2) is None
    assert home(*[bar] * 5, *[flat] * 3) == "flat"
