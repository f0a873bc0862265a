import numpy as np
import pyarrow as pa
import pytest

from habitus.engine.delta.types import arrow_schema
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.jobs.trajectories.tables import TRAJECTORIES
from habitus.udfs.shared.strays import Bulk
from habitus.udfs.trajectories.packing import pack_partition

MINUTE = 60_000_000
SCHEMA = pa.schema(
    dict.fromkeys(("user_id", "location_id", "category", "activity"), pa.string())
    | {"time_us": pa.int64(), "end_us": pa.int64(), "utc_offset_s": pa.int32()}
    | {"lat": pa.float64(), "lon": pa.float64(), "direction": pa.int8()}
)


def pack(rows, meaning="visits", **settings):
    batch = pa.RecordBatch.from_pylist(
        [{"user_id": "u", "utc_offset_s": 0, "direction": 0} | row for row in rows], SCHEMA
    )
    schema = arrow_schema(TRAJECTORIES).append(pa.field("passings", pa.int64()))
    chosen, bulk = TrajectorySettings(**settings), Bulk(0, 0, stray_rows=0)
    packed = pack_partition(iter([batch]), meaning, chosen, bulk, schema)
    return [user for batch in packed for user in batch.to_pylist()]


def places(user):
    return [user["place_ids"][place] for place in user["place"]]


def test_visits_in_one_second_are_ordered_by_place_as_text():
    [user] = pack([{"time_us": 5, "location_id": place} for place in ("8", "78", "007", "7")])
    assert places(user) == ["007", "7", "78", "8"]


def test_of_two_rows_for_one_visit_the_greater_stands():
    [user] = pack(
        [{"time_us": 5, "location_id": "a", "activity": name} for name in ("Bar", "Gym", None)]
    )
    assert (user["visits"], user["activities"]) == (1, ["Gym"])


def test_scans_become_visits_with_ends_and_brief_runs_are_counted_as_passings():
    scans = [(0, "a"), (20, "a"), (50, "a"), (81, "a"), (82, "b"), (86, "b"), (90, "c"), (95, "c")]
    rows = [{"time_us": at * MINUTE, "location_id": place} for at, place in scans]
    user, count = pack(rows, "scans")
    assert (places(user), user["end_us"]) == (["a", "c"], [50 * MINUTE, 95 * MINUTE])
    assert count["passings"] == 2
    [user] = pack(rows, "scans", passing_minutes=0)
    assert user["end_us"] == [50 * MINUTE, None, 86 * MINUTE, 95 * MINUTE]


def test_fixes_become_stays_at_clustered_places_and_a_user_who_never_stops_has_no_row():
    track = [47.0] * 40 + [47.01, 47.02] + [47.03] * 40 + [47.0001] * 40
    rows = [{"time_us": at * MINUTE, "lat": lat, "lon": 8.0} for at, lat in enumerate(track)]
    passing = [
        {"user_id": "v", "time_us": at * MINUTE, "lat": at / 9, "lon": 8.0} for at in range(99)
    ]
    [user] = pack(rows + passing, "fixes")
    assert (user["place"], user["place_lat"]) == ([0, 1, 0], pytest.approx([47.00005, 47.03]))
    assert not any("47" in name.rpartition("-")[0] for name in user["place_ids"])
    assert np.array(user["end_us"]).tolist() == [39 * MINUTE, 81 * MINUTE, 121 * MINUTE]
    assert pack(passing, "fixes") == []


def test_only_visits_without_an_id_are_clustered():
    rows = [
        {"time_us": at, "lat": 1.0, "lon": 2.0, "location_id": name}
        for at, name in enumerate(["a", None, "b", None])
    ]
    assert [name[:7] for name in places(*pack(rows))] == ["a", "place-1", "b", "place-1"]


def test_stays_within_100_m_are_one_place_and_the_papers_radius_splits_them():
    rows = [{"time_us": at, "lat": 47 + at * 0.0005, "lon": 8.0} for at in range(2)]
    assert [pack(rows, **own)[0]["locations"] for own in ({}, {"place_radius_m": 30})] == [1, 2]
