"""From packed trajectories back to one row a visit."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.shared.arrow import (
    as_lists,
    bounds_from,
    bounds_of,
    flat,
    look_up,
    numbers,
    owners,
    shared_codes,
)

UNPACKED = (
    "user_id string, time_us bigint, end_us bigint, place string, category string, activity string"
)

# The columns of `trajectories` with an element for each visit.
_BY_VISIT = ("time_us", "end_us", "utc_offset_s", "direction", "place", "activity")


def only_visits(users: pa.RecordBatch, kept: Flags) -> pa.RecordBatch:
    """The users with only some of their visits. Their lists of places and activities stay whole."""
    bounds = bounds_of(users["place"])
    visits = np.add.reduceat(kept, bounds[:-1], dtype=np.int32)
    columns = dict(zip(users.column_names, users.columns, strict=True))
    for name in columns.keys() & _BY_VISIT:
        has_list = numbers(users[name].is_valid())
        own = kept if has_list.all() else kept[np.repeat(has_list, np.diff(bounds))]
        values = users[name].flatten().filter(own)
        columns[name] = as_lists(values, bounds_from(visits * has_list), ~has_list)
    return pa.record_batch(columns | {"visits": visits})


def visit_ends(users: pa.RecordBatch) -> pa.Array:
    """Each visit's end, or null. A user none of whose visits has one has no array of ends."""
    has_ends = np.repeat(numbers(users["end_us"].is_valid()), np.diff(bounds_of(users["place"])))
    return look_up(users["end_us"].flatten(), np.where(has_ends, has_ends.cumsum() - 1, -1))


def departures_us(users: pa.RecordBatch) -> Ints:
    """Each visit's end or, if it has none, its start."""
    start_us = flat(users["time_us"])
    if users["end_us"].null_count == len(users):
        return start_us
    return numbers(pc.coalesce(visit_ends(users), pa.array(start_us)))


def unpacked(users: pa.RecordBatch) -> pa.RecordBatch:
    """The columns of UNPACKED."""
    place = shared_codes(users, "place", "place_ids")
    activity = shared_codes(users, "activity", "activities")
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(owners(bounds_of(users["place"]))),
            "time_us": users["time_us"].flatten(),
            "end_us": visit_ends(users),
            "place": users["place_ids"].flatten().take(place),
            "category": users["place_categories"].flatten().take(place),
            "activity": look_up(users["activities"].flatten(), activity),
        }
    )
