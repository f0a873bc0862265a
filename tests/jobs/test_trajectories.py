import numpy as np
import pyarrow as pa

from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.jobs.trajectories.tables import TRAJECTORIES
from habitus.udfs.trajectories.packing import pack_partition

MINUTE = 60_000_000
SCHEMA = pa.schema(
    dict.fromkeys(("user_id", "location_id", "category", "activity"), pa.string())
    | {"time_us": pa.int64(), "end_us": pa.int64(), "utc_offset_s": pa.int32()}
    | {"lat": pa.float64(), "lon": pa.float64()}
)


def pack(rows, meaning="visits"):
    batch = pa.RecordBatch.from_pylist(
        [{"user_id": "u", "utc_offset_s": 0} | row for row in rows], SCHEMA
    )
    packed = pack_partition(iter([batch]), meaning, TrajectorySettings(), TRAJECTORIES.names)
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


def test_scans_become_visits_with_ends_and_a_lone_scan_has_none():
    scans = [(0, "a"), (20, "a"), (50, "a"), (81, "a"), (82, "b"), (83, "b")]
    [user] = pack([{"time_us": at * MINUTE, "location_id": place} for at, place in scans], "scans")
    assert places(user) == ["a", "a", "b"]
    assert user["end_us"] == [50 * MINUTE, None, 83 * MINUTE]


def test_fixes_become_stays_at_clustered_places_and_a_user_who_never_stops_has_no_row():
    track = [47.0] * 40 + [47.01, 47.02] + [47.03] * 40 + [47.0001] * 40
    rows = [{"time_us": at * MINUTE, "lat": lat, "lon": 8.0} for at, lat in enumerate(track)]
    passing = [
        {"user_id": "v", "time_us": at * MINUTE, "lat": at / 9, "lon": 8.0} for at in range(99)
    ]
    [user] = pack(rows + passing, "fixes")
    assert places(user) == ["47.000000,8.000000", "47.030000,8.000000", "47.000000,8.000000"]
    assert np.array(user["end_us"]).tolist() == [39 * MINUTE, 81 * MINUTE, 121 * MINUTE]
    assert pack(passing, "fixes") == []


def test_only_visits_without_an_id_are_clustered():
    rows = [
        {"time_us": at, "lat": 1.0, "lon": 2.0, "location_id": name}
        for at, name in enumerate(["a", None, "b", None])
    ]
    assert places(*pack(rows)) == ["a", "1.000000,2.000000", "b", "1.000000,2.000000"]
