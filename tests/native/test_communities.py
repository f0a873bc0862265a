"""PECs, RECs and the protocol, as one task mines them."""

from collections import Counter
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest

import habitus
from habitus.jobs.encounters.simulation import run_protocol
from habitus.jobs.encounters.spec import EncounterSettings
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.model.periods import cut_periods
from habitus.native.shared.chance import cumulative_hour_weights
from habitus.udfs.encounters import communities
from habitus.udfs.encounters.odds import odds_of
from habitus.udfs.encounters.pairs import Calendar, pack_pairs
from networks import FIRST, as_pec, edges_of, periodic_network, weekly_network
from support import DAY, HOUR, MONDAY, WEEK
from twins import encounters as twin
from twins.encounters import Encounter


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
    chosen, every_day = EncounterSettings(**settings), np.array(periods.day_numbers)
    calendar = Calendar(
        origin_us=MONDAY * 10**6,
        length_us=(max(end) - MONDAY) * 10**6,
        periods=periods if periods.count else None,
        settings=chosen,
        seed=0,
        odds={
            hours: odds_of(
                np.ones((max(end) - MONDAY) // (hours * HOUR) + 1, int),
                MONDAY // DAY,
                hours,
                chosen.max_period,
            )
            for hours in chosen.snapshot_hours
        },
        cumulative_hour_weights=cumulative_hour_weights(
            np.ones(168), every_day, periods.day_numbers
        ),
        redraws=1,
    )
    [pairs] = pack_pairs(
        iter([pa.record_batch(columns | {"utc_offset_s": [0] * len(a)})]), calendar, keep_all=True
    )
    return pairs.append_column("bucket", pa.array([0] * len(pairs))), calendar


def listed(body, encounters, **settings):
    pairs, calendar = packed(encounters, **settings)
    level = [0.01] if body is communities.list_pecs else []
    return [row for batch in body(iter([pairs]), calendar, *level) for row in batch.to_pylist()]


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
