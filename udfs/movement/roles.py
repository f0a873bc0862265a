"""Trajectories whose activities are Home, Work and Other, for motifs."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import DAY_US, HOUR_US
from habitus.udfs.movement.anchors import ROLES, roles
from habitus.udfs.movement.moves import Moves
from habitus.udfs.shared.arrow import as_lists, flat

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings

WITH_ROLES = (
    "user_id string, time_us array<bigint>, utc_offset_s array<int>, place array<int>, "
    "activity array<int>, activities array<string>, rare_places array<int>"
)


def with_roles(
    users: pa.RecordBatch, settings: MovementSettings, day_start_hour: float
) -> pa.RecordBatch:
    """The trajectories with each visit's role as its activity, in the columns of WITH_ROLES.

    A visit that lasts into a later day, as a night at home does, is repeated at the start of that
    day. Otherwise no day would begin at home.
    """
    moves, start_us = Moves(users, settings), round(day_start_hour * HOUR_US)
    morning_us = (moves.departure_clock_us - start_us) // DAY_US * DAY_US + start_us
    until_morning_us = morning_us - moves.arrival_clock_us
    next_us = np.roll(moves.time_us, -1)
    is_repeated = (until_morning_us > 0) & (moves.time_us + until_morning_us <= next_us)
    is_repeated[moves.bounds[1:] - 1] = False
    visit = np.repeat(np.arange(len(next_us)), 1 + is_repeated)
    is_repeat, bounds = np.diff(visit, prepend=-1) == 0, np.searchsorted(visit, moves.bounds)
    names = pa.array(ROLES).take(np.tile(np.arange(len(ROLES)), len(users)))
    return pa.record_batch(
        {
            "user_id": users["user_id"],
            "time_us": as_lists(moves.time_us[visit] + is_repeat * until_morning_us[visit], bounds),
            "utc_offset_s": as_lists(flat(users["utc_offset_s"])[visit], bounds),
            "place": as_lists(flat(users["place"])[visit], bounds),
            "activity": as_lists(roles(moves)[visit], bounds),
            "activities": as_lists(names, len(ROLES) * np.arange(len(users) + 1)),
            "rare_places": users["rare_places"],
        }
    )
