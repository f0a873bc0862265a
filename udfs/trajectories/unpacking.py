"""From packed trajectories back to one row a visit."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.shared.jit import Flags, Floats, Ints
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
_BY_VISIT = ("time_us", "end_us", "utc_offset_s", "direction", "lat", "lon", "place", "activity")


def by_visit(users: pa.RecordBatch, name: str) -> pa.Array:
    """A column's element for each visit, which is null throughout a user who has no list."""
    values = users[name].flatten()
    if not users[name].null_count:
        return values
    has_list = np.repeat(numbers(users[name].is_valid()), np.diff(bounds_of(users["place"])))
    return look_up(values, np.where(has_list, has_list.cumsum() - 1, -1))


def has_any(users: pa.RecordBatch, name: str) -> bool:
    """Whether any user has a list in a column. A batch in memory may lack the column itself."""
    return name in users.column_names and users[name].null_count < len(users)


def only_visits(users: pa.RecordBatch, kept: Flags) -> pa.RecordBatch:
    """The users with only some of their visits. Their lists of places and activities stay whole."""
    bounds = bounds_of(users["place"])
    visits = np.add.reduceat(kept, bounds[:-1], dtype=np.int32)
    columns = dict(zip(users.column_names, users.columns, strict=True))
    positions = np.flatnonzero(kept)
    for name in filter(partial(has_any, users), _BY_VISIT):
        has_list = numbers(users[name].is_valid())
        if has_list.all():
            values = users[name].flatten().take(positions)
        else:
            values = users[name].flatten().filter(kept[np.repeat(has_list, np.diff(bounds))])
        columns[name] = as_lists(values, bounds_from(visits * has_list), ~has_list)
    return pa.record_batch(columns | {"visits": visits})


def departures_us(users: pa.RecordBatch) -> Ints:
    """Each visit's end or, if it has none, its start."""
    start_us = flat(users["time_us"])
    if not has_any(users, "end_us"):
        return start_us
    ends = by_visit(users, "end_us")
    return numbers(pc.coalesce(ends, pa.array(start_us)) if ends.null_count else ends)


def coordinates(users: pa.RecordBatch, place: Ints) -> tuple[Floats, Floats]:
    """Each visit's latitude and longitude, or NaN. `place` is its position in the flat places."""
    lat, lon = flat(users["place_lat"])[place], flat(users["place_lon"])[place]
    if has_any(users, "lat"):
        own = np.repeat(numbers(users["lat"].is_valid()), np.diff(bounds_of(users["place"])))
        lat[own], lon[own] = flat(users["lat"]), flat(users["lon"])
    return lat, lon


def unpacked(users: pa.RecordBatch) -> pa.RecordBatch:
    """The columns of UNPACKED."""
    place = shared_codes(users, "place", "place_ids")
    activity = shared_codes(users, "activity", "activities")
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(owners(bounds_of(users["place"]))),
            "time_us": users["time_us"].flatten(),
            "end_us": by_visit(users, "end_us"),
            "place": users["place_ids"].flatten().take(place),
            "category": users["place_categories"].flatten().take(place),
            "activity": look_up(users["activities"].flatten(), activity),
        }
    )
