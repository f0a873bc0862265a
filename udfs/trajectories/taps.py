"""Fare taps in packed trajectories."""

import numpy as np
import pyarrow as pa

from habitus.model.inputs import DIRECTION_NUMBERS, ENTRY, EXIT
from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.shared.arrow import bounds_of, flat, numbers
from habitus.udfs.trajectories.unpacking import by_visit, has_any, only_visits


def directions(users: pa.RecordBatch) -> Ints:
    """Each visit's direction as a number, which is 0 for a visit that is no fare tap."""
    if not has_any(users, "direction"):
        return np.zeros(bounds_of(users["place"])[-1], np.int8)
    return numbers(by_visit(users, "direction").fill_null(0)).astype(np.int8)


def boards_again(users: pa.RecordBatch) -> Flags:
    """Whether each visit is an entry at the place of the exit before it."""
    direction, place = directions(users), flat(users["place"])
    found: Flags = (direction == DIRECTION_NUMBERS[ENTRY]) & (place == np.roll(place, 1))
    found &= np.roll(direction, 1) == DIRECTION_NUMBERS[EXIT]
    found[bounds_of(users["place"])[:-1]] = False
    return found


def with_taps_joined(users: pa.RecordBatch) -> pa.RecordBatch:
    """An exit and the user's next entry at the same place become one visit, at the exit's time."""
    return only_visits(users, ~boards_again(users)) if has_any(users, "direction") else users
