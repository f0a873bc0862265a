from collections import Counter
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

import habitus
from habitus.conf.defaults import EncounterSettings, RegularitySettings
from habitus.jobs.encounters.simulation import run_protocol
from habitus.periods import cut_periods
from habitus.spark import configured
from habitus.synth.generate import generate
from habitus.udfs import communities, meetings
from habitus.udfs.city import Population
from habitus.udfs.pairs import Calendar, pack_pairs
from support import DAY, HOUR, MONDAY, WEEK, as_table, rows
from twins import encounters as twin
from twins.encounters import Encounter
from twins.visits import Visit

FIRST = date(2024, 1, 1)


def periodic_network(seed, people=6, days=22):
    """Pairs who meet at their own period, miss some days, add others, and may run past midnight."""
    rng = np.random.default_rng(seed)
    found = [Encounter("0", "1", MONDAY, MONDAY)]
    for _ in range(9):
        a, b = sorted(map(str, rng.choice(people, 2, replace=False) * 7))
        period = rng.choice([1, 1, 2, 3, 4, 6])
        for day in range(days):
            if rng.random() < (0.9 if day % period == 0 else 0.12):
                start = MONDAY + day * DAY + int(rng.integers(6)) * 4 * HOUR
                found.append(Encounter(a, b, start, start + int(rng.choice([0, 4, 9])) * HOUR))
    return found


def weekly_network(seed, people=6):
    """Pairs who meet near shared times of week, one of them around the week's end."""
    rng = np.random.default_rng(seed)
    found = [Encounter("x", "y", MONDAY + day * DAY, MONDAY + day * DAY) for day in (0, 27)]
    for _ in range(12):
        a, b = sorted(map(str, rng.choice(people, 2, replace=False)))
        usual = rng.choice([600, 2 * DAY, 4 * DAY]) + rng.integers(-2, 3) * 600
        for week in range(4):
            start = (
                MONDAY
                + week * WEEK
                + int(
                    usual
                    + rng.choice([0, 0, 0, 300, -900, 3900], p=[0.3, 0.3, 0.2, 0.1, 0.07, 0.03])
                )
                % WEEK
            )
            found += [
                Encounter(a, b, start + 400 * row, start + 400 * row + 60)
                for row in range(rng.integers(1, 3))
            ]
    return found


def packed(encounters, **settings):
    """One task's input with the whole network, and its calendar."""
    a, b, start, end = zip(*encounters, strict=True)
    columns = {
        "user_a": a,
        "user_b": b,
        "time_us": np.array(start) * 10**6,
        "end_us": np.array(end) * 10**6,
    }
    periods = cut_periods(
        FIRST, FIRST + timedelta((max(start) - MONDAY) // DAY), RegularitySettings()
    )
    calendar = Calendar(
        MONDAY * 10**6,
        (max(end) - MONDAY) * 10**6,
        periods if periods.count else None,
        EncounterSettings(**settings),
        0,
    )
    [pairs] = pack_pairs(
        iter([pa.record_batch(columns | {"utc_offset_s": [0] * len(a)})]), calendar, keep_all=True
    )
    return pairs.append_column("bucket", pa.array([0] * len(pairs))), calendar


def listed(body, encounters, **settings):
    pairs, calendar = packed(encounters, **settings)
    return [row for batch in body(iter([pairs]), calendar) for row in batch.to_pylist()]


def edges_of(row):
    return frozenset((edge["user_a"], edge["user_b"]) for edge in row["edges"])


def as_pec(row):
    first = ((row["first_day"] - FIRST).days * 24 + row["first_hour"]) // row["snapshot_hours"]
    return edges_of(row), first, row["period"], row["support"]


def as_frame(spark, encounters):
    a, b, start, end = zip(*encounters, strict=True)
    times = {
        name: pa.array(values, pa.timestamp("s", "UTC"))
        for name, values in (("time", start), ("end_time", end))
    }
    return spark.createDataFrame(
        pa.table({"user_a": b, "user_b": a, **times, "utc_offset_s": [0] * len(a)})
    )


def test_the_check_network():
    days = ["wxyz", "", "wxyz", "wx", "yz"]
    network = [
        Encounter("hub", leaf, MONDAY + day * DAY, MONDAY + day * DAY)
        for day, leaves in enumerate(days)
        for leaf in leaves
    ]
    found = {
        ("".join(row["members"][1:]), *as_pec(row)[1:])
        for row in listed(communities.list_pecs, network, min_support=2)
    }
    assert found == {("wxyz", 0, 2, 2), ("yz", 0, 2, 3), ("wx", 0, 3, 2), ("wx", 2, 1, 2)}


@pytest.mark.parametrize("seed", range(12))
def test_pecs_and_their_measures_equal_their_twins(seed):
    hours, support = [(24, 4), (24, 2), (12, 3), (48, 3)][seed % 4]
    network = periodic_network(seed, days=max(22, hours))
    settings = {"snapshot_hours": (hours,), "min_support": support, "max_period": 12}
    found = listed(communities.list_pecs, network, **settings)
    assert Counter(map(as_pec, found)) == Counter(
        twin.pecs(twin.snapshots(network, hours), support, 12)
    )
    assert len(found) > 10
    for row in found:
        edges, first, period, support = as_pec(row)
        took = twin.broadcast(edges, network, MONDAY + first * hours * HOUR, hours)
        assert row["members"] == sorted({user for edge in edges for user in edge})
        assert (row["diameter"], row["broadcast_hours"]) == (
            twin.diameter(edges),
            took and took / HOUR,
        )
        assert (
            support < row["diameter"] or row["broadcast_hours"] <= row["diameter"] * period * hours
        )


@pytest.mark.parametrize("seed", range(8))
def test_recs_and_their_masks_equal_their_twin(seed):
    network = weekly_network(seed)
    found = listed(communities.list_recs, network)
    masks = {
        (row["period_start"], edges_of(row)): [tuple(part.values()) for part in row["mask"]]
        for row in found
    }
    assert masks == twin.recs(network)
    assert len(masks) == len(found) > 3
    assert [row["broadcast_hours"] for row in found] == [
        twin.broadcast(edges_of(row), network, MONDAY) / HOUR for row in found
    ]


def test_a_long_chain_has_its_diameter_until_it_is_too_large_to_measure():
    chain = [
        Encounter(f"{i:03}", f"{i + 1:03}", MONDAY + day * DAY, MONDAY + day * DAY)
        for i in range(150)
        for day in range(4)
    ]
    measures = [
        (r["diameter"], r["broadcast_hours"])
        for n in (151, 150)
        for r in listed(communities.list_pecs, chain, max_measured_members=n)
    ]
    assert measures == [(150, None), (None, None)]


def protocol(network, **settings):
    return list(run_protocol(communities.Network(*packed(network, **settings))))


@pytest.mark.parametrize(
    "network", [*map(periodic_network, range(4)), *map(weekly_network, range(4))]
)
def test_the_protocol_gives_each_node_exactly_its_global_communities(network):
    # A row is reported only if every member holds it, and a node holds nothing unreported.
    built = protocol(network)
    assert {as_pec(row) for row in built if row["kind"] == "pec"} == twin.pecs(
        twin.snapshots(network)
    )
    assert {(row["first_day"], edges_of(row)) for row in built if row["kind"] == "rec"} == set(
        twin.recs(network)
    )


def test_the_protocol_builds_the_path_of_period_6():
    steps = {"ab": 2, "bc": 1, "cd": 3}
    network = [
        Encounter(*pair, MONDAY + day * DAY, MONDAY + day * DAY)
        for pair, step in steps.items()
        for day in range(0, 19, step)
    ]
    [path] = [row for row in protocol(network) if row["kind"] == "pec" and len(row["members"]) == 4]
    assert (path["period"], path["support"], path["replays"], path["constructed_hours"]) == (
        6,
        4,
        1,
        48,
    )
    with pytest.raises(habitus.HabitusError, match="max_protocol_steps"):
        protocol(network, max_protocol_steps=5)


def test_pairs_that_meet_at_random_give_next_to_no_recs():
    rng = np.random.default_rng(0)
    times = MONDAY + rng.integers(4 * WEEK, size=(2000, 20))
    network = [
        Encounter(f"a{pair}", f"b{pair}", time, time)
        for pair, own in enumerate(times.tolist())
        for time in own
    ]
    assert len(listed(communities.list_recs, network)) < 20


def test_the_job_equals_the_twins_however_it_is_spread(spark):
    network = periodic_network(1, days=28) + [
        each._replace(a=f"w{each.a}", b=f"w{each.b}") for each in weekly_network(1)
    ]
    unclosed = Encounter("0", "7", MONDAY, MONDAY + 20 * DAY)
    with (
        configured(spark, "spark.sql.shuffle.partitions", "5"),
        configured(spark, "spark.sql.execution.arrow.maxRecordsPerBatch", "3"),
    ):
        found = habitus.encounters(as_frame(spark, [unclosed, *network[::-1]]), protocol=True)
        pecs, recs = found.pecs.toArrow().to_pylist(), found.recs.toArrow().to_pylist()
    expected = twin.pecs(twin.snapshots(network))
    assert Counter(map(as_pec, pecs)) == Counter(expected)
    assert Counter((row["period_start"], edges_of(row)) for row in recs) == Counter(
        twin.recs(network).keys()
    )
    assert {p: n for p, n in rows(found.pec_periods, "period", "pecs") if n} == Counter(
        pec[2] for pec in expected
    )
    assert found.encounter_protocol.count() == len(pecs) + len(recs)
    assert "1 rows longer than 24 hours are left out (encounters.max_row_hours)." in found.summary()

    summary = {row.kind: row for row in found.encounter_summary.collect()}
    everyone = {user for each in network for user in each[:2]}
    assert summary["pec"].user_share == len(
        {user for row in pecs for user in row["members"]}
    ) / len(everyone)
    weekly = [
        row["members"] in [rec["members"] for rec in recs] for row in pecs if row["period"] == 7
    ]
    assert summary["pec"].shared_share == pytest.approx(np.mean(weekly))
    assert summary["rec"].density == pytest.approx(np.mean([row["density"] for row in recs]))
    at_48 = sum(
        any(part["start_s"] < 49 * HOUR and part["end_s"] > 48 * HOUR for part in row["mask"])
        for row in recs
    )
    assert dict(rows(found.rec_times))[48] == at_48


def test_planted_groups_are_recovered_and_shuffling_loses_their_periods(spark):
    population = Population(users=500, days=56, seed=0)
    contacts = generate(spark, "encounters", population).selectExpr(
        "*", "offset * 60 AS utc_offset_s", "timestampadd(SECOND, duration, time) AS end_time"
    )
    found = habitus.encounters(contacts)
    planted = meetings.planted(np.arange(500), population)
    groups = {(a // 5, period) for a, period in zip(planted["a"], planted["period"], strict=True)}
    groups = {(tuple(f"u{5 * group + i:07}" for i in range(5)), period) for group, period in groups}
    assert groups <= {
        (tuple(members), period) for members, period in rows(found.pecs, "members", "period")
    }
    regular = {tuple(members) for (members,) in rows(found.recs, "members")}
    assert {members for members, period in groups if period in (1, 7)} <= regular
    assert all(len({int(user[1:]) // 5 for user in members}) == 1 for members in regular)
    assert not found.pecs.where(
        "support >= diameter AND NOT broadcast_hours <= bound_hours"
    ).count()
    [(real, shuffled)] = rows(found.pec_periods.where("period = 7"), "pecs", "pecs_shuffled")
    assert real > shuffled

    graph = habitus.encounter_graph(contacts)
    assert (graph.vertices.count(), sum(n for (n,) in rows(graph.edges, "encounters"))) == (
        500,
        contacts.count(),
    )


def test_a_network_that_would_explode_is_refused_with_the_setting(spark):
    with pytest.raises(
        habitus.HabitusError, match=r"PECs would list .*max_community_edges.*min_support"
    ):
        habitus.encounters(as_frame(spark, periodic_network(0)), max_community_edges=10)


def test_encounters_from_visits_equal_their_twin_and_a_crowd_makes_none(spark):
    rng = np.random.default_rng(0)
    starts = MONDAY + rng.permutation(3000)[:400] * 60
    stays = [
        (
            f"u{rng.integers(12)}",
            f"p{rng.integers(3)}",
            int(s),
            int(s + rng.integers(1, 90) * 60) if s % 7 else None,
        )
        for s in starts
    ]
    stays += [(f"c{person}", "station", MONDAY, None) for person in range(5000)]
    visits = spark.createDataFrame(
        as_table([Visit(user, start, 0, place, end=end) for user, place, start, end in stays])
    )
    found = habitus.encounters(visits, from_visits=True, max_present=3)
    derived = rows(found.encounters_derived, "user_a", "user_b", "time", "end_time")
    expected = twin.derive(stays[:400], max_present=3)
    assert Counter(
        (a, b, start.timestamp(), end.timestamp()) for a, b, start, end in derived
    ) == Counter(expected)
    assert f"Derived {len(expected)} encounters" in found.summary()[0]
    with pytest.raises(habitus.HabitusError, match="max_derived"):
        habitus.encounters(visits, from_visits=True, max_derived=10)


def test_stays_of_different_users_meet_at_a_shared_place(spark):
    fixes = [
        Visit(user, MONDAY + minute * 60, 0, None, None, lat, 8.0)
        for user, lat in (("a", 47.0), ("b", 47.0001), ("c", 47.1))
        for minute in range(40)
    ]
    found = habitus.encounters(
        spark.createDataFrame(as_table(fixes)), rows="fixes", from_visits=True
    )
    assert rows(found.encounters_derived, "user_a", "user_b") == [("a", "b")]
