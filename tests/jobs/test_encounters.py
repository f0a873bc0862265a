from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import habitus
from habitus.engine.sizing import configured
from habitus.synth.generate import generate
from habitus.udfs.synth import encounters as meetings
from habitus.udfs.synth.visits import Population
from networks import as_pec, edges_of, periodic_network, weekly_network
from support import DAY, HOUR, MONDAY, as_table, rows
from twins import encounters as twin
from twins.encounters import Encounter
from twins.visits import Visit


def as_frame(spark, encounters):
    a, b, start, end = zip(*encounters, strict=True)
    times = {
        name: pa.array(values, pa.timestamp("s", "UTC"))
        for name, values in (("time", start), ("end_time", end))
    }
    return spark.createDataFrame(
        pa.table({"user_a": b, "user_b": a, **times, "utc_offset_s": [0] * len(a)})
    )


def test_the_job_equals_the_twins_however_it_is_spread(spark):
    network = periodic_network(1, days=28) + [
        each._replace(a=f"w{each.a}", b=f"w{each.b}") for each in weekly_network(1)
    ]
    unclosed = Encounter("0", "7", MONDAY, MONDAY + 20 * DAY)
    with configured(
        spark,
        {"spark.sql.shuffle.partitions": "5", "spark.sql.execution.arrow.maxRecordsPerBatch": "3"},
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
    assert "Left out 1 row longer than 24 hours (encounters.max_row_hours)." in found.summary()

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
    assert dict(rows(found.rec_times, "slot", "recs"))[48] == at_48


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
    assert f"Derived {len(expected)} encounters" in " ".join(found.summary())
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
