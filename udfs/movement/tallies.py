"""The movement job's counts over all users, as rows that add up across batches.

A row of TALLIES has a Kind, up to two areas, a key whose meaning depends on the kind, an amount,
and the number of users who contribute to it. No user is in two batches, so the users add up too.
"""

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.inputs import DIRECTION_NUMBERS, ENTRY
from habitus.model.units import DAY_US, MINUTE_US, SECOND_US, WEEK_HOURS, WEEKDAYS
from habitus.native.movement import measures
from habitus.native.shared.arrays import tally
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.movement.areas import AreaRule, Areas
from habitus.udfs.movement.mobility import places_by_rank
from habitus.udfs.movement.moves import Moves
from habitus.udfs.movement.rows import stay_ends
from habitus.udfs.movement.shapes import count_shapes
from habitus.udfs.shared.arrow import (
    column_names,
    flat,
    hour_of_week,
    look_up,
    numbers,
    owners,
    plain,
)

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings

TALLIES = "kind int, first string, second string, key bigint, amount bigint, users bigint"


class Kind(IntEnum):
    """What a row counts. Each comment gives the amount and then, after a colon, the key."""

    FLOW = auto()  # Trips between two areas.
    TIMED_FLOW = auto()  # Trips between two areas: the band of hours, weekdays' bands first.
    ARRIVALS = auto()  # Arrivals at an area: the hour of the week.
    STAYS = auto()  # Stays at an area: their length in minutes.
    DEPARTURES = auto()  # All trips: the hour of the week at which they depart.
    VISITS = auto()  # All visits: the hour of the week.
    SHAPE = auto()  # Days: their graph.
    RANK = auto()  # Users' summed shares of visits, where WHOLE is 1: the place's rank, from 0.
    SEEN = auto()  # Distinct places, summed over users: the number of visits so far.
    LOST = auto()  # Taps, moves and trips that are in no flow: the reason's position in LOSSES.
    JUMP = auto()  # Distances between successive visits: the bin in EDGES, as for those below.
    WAIT = auto()  # Times between the starts of successive visits.
    STAY = auto()  # Lengths of stays.
    RADIUS = auto()  # Users' radii of gyration.


LOSSES = ("unpaired taps", "long gaps", "trips outside")
WHOLE = 2**30
_SERIES = np.outer(10 ** np.arange(8), [1, 2, 5]).ravel()
_METRES = np.append(0.0, _SERIES[3:])
_MINUTES = (0, 1, 2, 5, 10, 20, 30, 60, 120, 240, 480, 720)
_SECONDS = np.append(60.0 * np.array(_MINUTES), 86_400 * np.array([1, 2, 7, 28, 365]))
EDGES = {Kind.JUMP: _METRES, Kind.WAIT: _SECONDS, Kind.STAY: _SECONDS, Kind.RADIUS: _METRES}
_RANKS = 100
# A longer stay is counted as this long, which is a year.
_MAX_MINUTES = 366 * DAY_US // MINUTE_US


def _rows(kind: Kind, counts: Ints, *areas: pa.Array) -> pa.RecordBatch:
    """Rows of TALLIES from `counts`, which has the columns key, amount and users."""
    first, second, *_ = *areas, *[pa.nulls(len(counts), pa.string())] * 2
    columns = [np.full(len(counts), kind, np.int32), first, second, *counts.T.astype(np.int64)]
    return pa.record_batch(columns, column_names(TALLIES))


def _by_area(kind: Kind, areas: Areas, area: Ints, key: Ints, bounds: Ints) -> pa.RecordBatch:
    """Rows of TALLIES that count each (area, key). Entries with area or key -1 are skipped."""
    keys = int(key.max(initial=0)) + 1
    counts = tally(np.where(key < 0, -1, area.astype(np.int64) * keys + key), bounds)
    code, counts[:, 0] = np.divmod(counts[:, 0], keys)
    return _rows(kind, counts, areas.ids.take(code))


def _pairs(moves: Moves, areas: Areas) -> Ints:
    """Each trip's origin and destination areas as one number; negative if an end has no area."""
    origin, destination = (areas.code[moves.place[end]].astype(np.int64) for end in moves.trips[:2])
    return np.where(destination < 0, -1, origin * len(areas.ids) + destination)


def _ends(pairs: Ints, areas: Areas) -> list[pa.Array]:
    """The origin and destination area ids of numbers from `_pairs`."""
    return [plain(look_up(areas.ids, end)) for end in np.divmod(pairs, max(len(areas.ids), 1))]


def flows(users: pa.RecordBatch, settings: MovementSettings, rule: AreaRule) -> pa.RecordBatch:
    """The columns origin, destination, trips and users of `flows`, for one batch."""
    moves = Moves(users, settings)
    areas = rule.areas(moves.place_ids, *moves.place_coordinates)
    pairs, *counts = tally(_pairs(moves, areas), moves.trips.bounds).T
    return pa.record_batch(
        [*_ends(pairs, areas), *counts], ["origin", "destination", "trips", "users"]
    )


def _of_trips(moves: Moves, areas: Areas) -> Iterator[pa.RecordBatch]:
    (origin, destination, bounds, long_gaps), pairs = moves.trips, _pairs(moves, areas)
    clock_us = np.minimum(moves.departure_clock_us[origin], moves.arrival_clock_us[destination])
    slot, starts = hour_of_week(clock_us), moves.settings.band_hours
    day, hour = np.divmod(np.arange(WEEK_HOURS), 24)
    band = (np.searchsorted(starts, hour, "right") - 1) % len(starts)
    band += len(starts) * (day >= WEEKDAYS)
    for kind, keys, key in (Kind.FLOW, 1, 0), (Kind.TIMED_FLOW, 2 * len(starts), band[slot]):
        counts = tally(pairs * keys + key, bounds)
        pair, counts[:, 0] = np.divmod(counts[:, 0], keys)
        yield _rows(kind, counts, *_ends(pair, areas))
    yield _rows(Kind.DEPARTURES, tally(slot.astype(np.int64), bounds))
    unpaired = np.count_nonzero(moves.direction) - 2 * np.count_nonzero(moves.direction[origin])
    lost = unpaired, long_gaps.sum(), (pairs < 0).sum()
    yield _rows(Kind.LOST, np.array([(at, amount, 0) for at, amount in enumerate(lost)]))


def _spread(kind: Kind, values: Floats, bounds: Ints) -> pa.RecordBatch:
    """A histogram of `values` over the kind's EDGES, as rows of TALLIES."""
    return _rows(kind, tally(measures.bins_of(values, EDGES[kind]), bounds))


def _of_visits(moves: Moves, areas: Areas) -> Iterator[pa.RecordBatch]:
    area, bounds = areas.code[moves.place], moves.bounds
    is_arrival = moves.direction != DIRECTION_NUMBERS[ENTRY]
    slot = hour_of_week(moves.arrival_clock_us).astype(np.int64)
    yield _rows(Kind.VISITS, tally(slot, bounds))
    yield _by_area(Kind.ARRIVALS, areas, area, np.where(is_arrival, slot, -1), bounds)

    _, has_end, end_us = stay_ends(moves)
    ended = np.flatnonzero(has_end)
    length_us, ended_bounds = end_us[ended] - moves.time_us[ended], np.searchsorted(ended, bounds)
    minutes = np.minimum((length_us + MINUTE_US // 2) // MINUTE_US, _MAX_MINUTES)
    yield _by_area(Kind.STAYS, areas, area[ended], minutes, ended_bounds.astype(np.int32))
    yield _spread(Kind.STAY, length_us / SECOND_US, ended_bounds.astype(np.int32))

    wait_s = np.diff(moves.time_us, prepend=0) / SECOND_US
    wait_s[bounds[:-1]] = np.nan
    yield _spread(Kind.WAIT, wait_s, bounds)
    yield _spread(Kind.JUMP, *measures.jumps_m(moves.points, bounds))


def _of_users(moves: Moves) -> Iterator[pa.RecordBatch]:
    radius = numbers(moves.users["radius_of_gyration_m"])
    yield _spread(Kind.RADIUS, radius, np.arange(len(radius) + 1, dtype=np.int32))

    owner = owners(moves.place_bounds)
    rank = np.arange(len(owner)) - moves.place_bounds[owner]
    share = moves.place_visits[places_by_rank(moves)] * WHOLE // np.diff(moves.bounds)[owner]
    users, shares = np.bincount(rank)[:_RANKS], np.bincount(rank, share)[:_RANKS]
    yield _rows(Kind.RANK, np.column_stack([np.arange(len(users)), shares, users]))

    users, places = measures.places_seen(flat(moves.users["place"]), moves.bounds, _SERIES)
    yield _rows(Kind.SEEN, np.column_stack([_SERIES, places, users])[users > 0])


def tallies(
    users: pa.RecordBatch, settings: MovementSettings, rule: AreaRule, day_start_hour: float
) -> pa.RecordBatch:
    """The batch's rows of TALLIES, of every Kind."""
    moves = Moves(users, settings)
    areas = rule.areas(moves.place_ids, *moves.place_coordinates)
    shapes = _rows(Kind.SHAPE, count_shapes(moves, day_start_hour))
    return pa.concat_batches(
        [*_of_trips(moves, areas), *_of_visits(moves, areas), *_of_users(moves), shapes]
    )
