"""Flags for users with suspect moves, and each day's visits and users, from trajectories."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import DAY_US, HOUR_US, SECOND_US
from habitus.native.quality import suspect_moves
from habitus.native.shared import sphere
from habitus.native.shared.arrays import renumber
from habitus.udfs.shared.arrow import bounds_of, flat, local_us, numbers, shared_codes
from habitus.udfs.trajectories.unpacking import departures_us

if TYPE_CHECKING:
    from habitus.jobs.quality.spec import QualitySettings

DAYS = "day bigint, rows bigint, users bigint"


def move_flags(users: pa.RecordBatch, settings: QualitySettings) -> pa.RecordBatch:
    """The batch's columns other than lists, and the flags `bursts` and `impossible_speed`."""
    moves, in_burst, too_fast = suspect_moves(
        (flat(users["time_us"]), departures_us(users)),
        shared_codes(users, "place", "place_lat"),
        bounds_of(users["place"]),
        sphere.unit_vectors(flat(users["place_lat"]), flat(users["place_lon"])),
        (
            float(settings.burst_seconds * SECOND_US),
            float(settings.impossible_distance_m),
            settings.impossible_speed_kmh * 1000 / HOUR_US,
        ),
    ).T
    plain = [field.name for field in users.schema if not pa.types.is_list(field.type)]
    is_bursty = in_burst > settings.burst_share * numbers(users["visits"])
    is_fast = (too_fast > settings.impossible_share * moves) & (
        too_fast >= settings.impossible_moves
    )
    flags = {"bursts": is_bursty, "impossible_speed": is_fast}
    return pa.record_batch({name: users[name] for name in plain} | flags)


def volume_by_day(users: pa.RecordBatch) -> pa.RecordBatch:
    """The visits and the users of each local day that has any."""
    day = local_us(users) // DAY_US
    first = day.min()
    day = (day - first).astype(np.int32)
    rows = np.bincount(day)
    _, of_each_user, _ = renumber(day, bounds_of(users["time_us"]), len(rows))
    used = np.flatnonzero(rows)
    return pa.record_batch(
        {"day": first + used, "rows": rows[used], "users": np.bincount(of_each_user)[used]}
    )
