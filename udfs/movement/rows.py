"""The tables `stays` and `trips`, which have about as many rows as there are visits."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.shared import sphere
from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.movement.anchors import ROLES, roles
from habitus.udfs.movement.moves import Moves
from habitus.udfs.shared.arrow import (
    bounds_of,
    flat,
    look_up,
    nullable,
    numbers,
    owners,
    plain,
    shared_codes,
)
from habitus.udfs.trajectories.taps import boards_again
from habitus.udfs.trajectories.unpacking import by_visit, has_any

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings

_INSTANT = pa.timestamp("us", "UTC")


def stay_ends(moves: Moves) -> tuple[Flags, Flags, Ints]:
    """For each visit: whether it begins a stay, whether that stay has an end, and its end time.

    A fare card's exit and its next entry at the same place are one stay.
    """
    has_end, end_us = np.zeros(len(moves.place), bool), moves.leave_us
    if has_any(moves.users, "end_us"):
        has_end = numbers(by_visit(moves.users, "end_us").is_valid())
    if not has_any(moves.users, "direction"):
        return np.ones(len(end_us), bool), has_end, end_us
    is_end = boards_again(moves.users)
    waits = np.roll(is_end, -1)
    return ~is_end, has_end | waits, np.where(waits, np.roll(moves.time_us, -1), end_us)


def _activities(moves: Moves) -> pa.Array:
    """Each visit's activity; or Home, Work or Other for a user who has no activities."""
    made = look_up(pa.array(ROLES), roles(moves))
    if "activities" not in moves.users.column_names:
        return made
    names = plain(moves.users["activities"].flatten()).cast(pa.string())
    given = look_up(names, shared_codes(moves.users, "activity", "activities"))
    has_given = np.diff(bounds_of(moves.users["activities"])) > 0
    return pc.if_else(np.repeat(has_given, np.diff(moves.bounds)), given, made)


def stays(users: pa.RecordBatch, settings: MovementSettings) -> pa.RecordBatch:
    moves = Moves(users, settings)
    (begins, has_end, end_us), (lat, lon) = stay_ends(moves), moves.coordinates
    columns = {
        "user_id": users["user_id"].take(owners(moves.bounds)),
        "time": pa.array(moves.time_us, _INSTANT),
        "end_time": pa.array(end_us, _INSTANT, mask=~has_end),
        "utc_offset_s": flat(users["utc_offset_s"]),
        "location_id": plain(moves.place_ids.take(moves.place)),
        "activity": _activities(moves),
        "lat": nullable(lat),
        "lon": nullable(lon),
    }
    return pa.record_batch(columns).filter(begins)


def trips(users: pa.RecordBatch, settings: MovementSettings) -> pa.RecordBatch:
    moves = Moves(users, settings)
    (origin, destination, bounds, _), (lat, lon) = moves.trips, moves.coordinates
    # If the origin visit overlaps the destination visit, the trip departs when the latter begins.
    departure_us = np.minimum(moves.leave_us[origin], moves.time_us[destination])
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(owners(bounds)),
            "origin": plain(moves.place_ids.take(moves.place[origin])),
            "destination": plain(moves.place_ids.take(moves.place[destination])),
            "departure": pa.array(departure_us, _INSTANT),
            "arrival": pa.array(moves.time_us[destination], _INSTANT),
            "utc_offset_s": flat(users["utc_offset_s"])[origin],
            "distance_m": nullable(
                sphere.distances_m(moves.points[origin], moves.points[destination])
            ),
            "origin_lat": nullable(lat[origin]),
            "origin_lon": nullable(lon[origin]),
            "destination_lat": nullable(lat[destination]),
            "destination_lon": nullable(lon[destination]),
        }
    )
