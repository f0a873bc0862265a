"""The arrays that several measures of movement need, computed once for a batch of trajectories."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from habitus.model.inputs import MAX_TRIP_US
from habitus.model.units import HOUR_US
from habitus.native.movement.trips import find_trips
from habitus.native.shared import sphere
from habitus.native.shared.arrays import counts_of
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import bounds_of, flat, local_us, shared_codes
from habitus.udfs.trajectories.taps import directions
from habitus.udfs.trajectories.unpacking import coordinates, departures_us, has_any

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings


class Trips(NamedTuple):
    """The trips of a batch.

    `origin` and `destination` are the positions of each trip's two visits. `bounds` are each user's
    bounds in the trips, and `long_gaps` counts each user's moves that took too long to be trips.
    """

    origin: Ints
    destination: Ints
    bounds: Ints
    long_gaps: Ints


@dataclass
class Moves:
    """A batch of trajectories as flat arrays, each computed when it is first read.

    Those named `place_...` are about places, which are numbered through the whole batch. `place`
    itself, the coordinates and the times are by visit. Times with `clock` in their name are local,
    and the others are UTC.
    """

    users: pa.RecordBatch
    settings: MovementSettings

    @cached_property
    def bounds(self) -> Ints:
        return bounds_of(self.users["place"])

    @cached_property
    def place_bounds(self) -> Ints:
        return bounds_of(self.users["place_ids"])

    @cached_property
    def place(self) -> Ints:
        return shared_codes(self.users, "place", "place_ids")

    @cached_property
    def place_ids(self) -> pa.Array:
        return self.users["place_ids"].flatten()

    @cached_property
    def place_visits(self) -> Ints:
        return counts_of(self.place, len(self.place_ids))

    @cached_property
    def place_coordinates(self) -> tuple[Floats, Floats]:
        return flat(self.users["place_lat"]), flat(self.users["place_lon"])

    @cached_property
    def coordinates(self) -> tuple[Floats, Floats]:
        return coordinates(self.users, self.place)

    @cached_property
    def points(self) -> Floats:
        return sphere.unit_vectors(*self.coordinates)

    @cached_property
    def direction(self) -> Ints:
        return directions(self.users)

    @cached_property
    def time_us(self) -> Ints:
        return flat(self.users["time_us"])

    @cached_property
    def leave_us(self) -> Ints:
        """Each visit's end or, if it has none, its start."""
        return departures_us(self.users)

    @cached_property
    def arrival_clock_us(self) -> Ints:
        has_offsets = flat(self.users["utc_offset_s"]).any()
        return local_us(self.users) if has_offsets else self.time_us

    @cached_property
    def departure_clock_us(self) -> Ints:
        if not has_any(self.users, "end_us"):
            return self.arrival_clock_us
        if self.arrival_clock_us is self.time_us:
            return self.leave_us
        return self.leave_us - self.time_us + self.arrival_clock_us

    @cached_property
    def trips(self) -> Trips:
        gap_us = round(self.settings.trip_gap_hours * HOUR_US)
        arrays = self.time_us, self.leave_us, self.place, self.direction, self.bounds
        return Trips(*find_trips(*arrays, MAX_TRIP_US, gap_us))
