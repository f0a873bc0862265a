"""Fare taps in packed trajectories."""

import numpy as np
import pyarrow as pa

from habitus.model.inputs import DIRECTION_NUMBERS, ENTRY, EXIT
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import bounds_of, flat, numbers
from habitus.udfs.trajectories.unpacking import only_visits


def directions(users: pa.RecordBatch) -> Ints:
    """Each visit's direction as a number, which is 0 for a visit that is no fare tap."""
    found = np.zeros(bounds_of(users["place"])[-1], np.int8)
    has_taps = numbers(users["direction"].is_valid())
    found[np.repeat(has_taps, np.diff(bounds_of(users["place"])))] = flat(users["direction"])
    return found


def with_taps_joined(users: pa.RecordBatch) -> pa.RecordBatch:
    """An exit and the user's next entry at the same place become one visit, at the exit's time."""
    if "direction" not in users.column_names or users["direction"].null_count == len(users):
        return users
    direction, place = directions(users), flat(users["place"])
    boards_again = (direction == DIRECTION_NUMBERS[ENTRY]) & (place == np.roll(place, 1))
    boards_again &= np.roll(direction, 1) == DIRECTION_NUMBERS[EXIT]
    boards_again[bounds_of(users["place"])[:-1]] = False
    return only_visits(users, ~boards_again)
