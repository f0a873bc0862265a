"""Each user's home and workplace (their anchors), and each visit's role: Home, Work or Other.

Roles stand in for activities where visits have none.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.inputs import DIRECTION_NUMBERS, ENTRY
from habitus.model.units import DAY_US, HOUR_US
from habitus.native.movement.anchors import days_present, leading_places
from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.movement.moves import Moves
from habitus.udfs.shared.arrow import (
    bounds_of,
    is_weekend,
    look_up,
    nullable,
    numbers,
    owners,
    plain,
    shared_codes,
)
from habitus.udfs.trajectories.unpacking import has_any

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings

ROLES = ("Home", "Other", "Work")
HOME, OTHER, WORK = range(len(ROLES))
# Before this hour, a card's entry is the end of a night out and not the start of a day.
_TAP_DAY_STARTS_US = 3 * HOUR_US
_LONGEST_WAIT_US = 16 * HOUR_US


class Anchor(NamedTuple):
    """The homes or the workplaces of a batch.

    `place` is each user's place, or -1. `days` has, for each place of the batch, the number of days
    that count towards choosing it.
    """

    place: Ints
    days: Ints


def _kinds_of_place(moves: Moves) -> tuple[Flags, Flags]:
    """For each place: whether its user has any activities, and whether it is a residence."""
    is_typed, is_residence = np.zeros((2, len(moves.place_ids)), bool)
    if "activities" in moves.users.column_names:
        names = pc.utf8_lower(plain(moves.users["activities"].flatten()).cast(pa.string()))
        residences = pa.array([name.lower() for name in moves.settings.residences], pa.string())
        fits = np.append(numbers(pc.is_in(names, residences)), False)
        is_residence[moves.place[fits[shared_codes(moves.users, "activity", "activities")]]] = True
        has_some = np.diff(bounds_of(moves.users["activities"])) > 0
        is_typed = np.repeat(has_some, np.diff(moves.place_bounds))
    return is_typed, is_residence


def _days_present(
    moves: Moves, leave_us: Ints, hours: tuple[float, float], *, weekdays: bool
) -> Ints:
    start, end = (round(hour * HOUR_US) for hour in hours)
    visits = moves.arrival_clock_us, leave_us, moves.place, len(moves.place_ids)
    return days_present(*visits, start, end + DAY_US * (end <= start), weekdays)


def _until_the_next(moves: Moves) -> Ints | None:
    """Each visit's end on the local clock, taking a visit with no length to last until the next.

    People check in as they arrive, and so seldom at night or in the middle of a day's work. Fare
    taps are not extended, nor are visits more than _LONGEST_WAIT_US before the next. Returns None
    if every visit is a tap or has a length.
    """
    leave_us = moves.departure_clock_us
    if not (is_instant := (leave_us == moves.arrival_clock_us) & (moves.direction == 0)).any():
        return None
    wait_us = np.diff(moves.time_us, append=0)
    wait_us[moves.bounds[1:] - 1] = 0
    return np.where(is_instant & (wait_us <= _LONGEST_WAIT_US), leave_us + wait_us, leave_us)


def _first_of_each_day(rows: Ints, moves: Moves) -> Ints:
    """Given sorted visit numbers, the positions in `rows` of each user's first on each day."""
    day = (moves.arrival_clock_us[rows] - _TAP_DAY_STARTS_US) // DAY_US
    is_first = np.diff(day, prepend=day[:1] - 1) != 0
    starts = np.searchsorted(rows, moves.bounds[:-1])
    is_first[starts[starts < len(rows)]] = True
    return np.flatnonzero(is_first)


def _for_cards(moves: Moves, days: Ints, places: Ints) -> Ints:
    """`days`, with the count of each fare card's place replaced by its occurrences in `places`."""
    is_card = np.repeat(numbers(moves.users["direction"].is_valid()), np.diff(moves.place_bounds))
    return np.where(is_card, np.bincount(places, minlength=len(days)), days).astype(np.int32)


def _leading(moves: Moves, days: Ints) -> Anchor:
    least = moves.settings.min_days
    return Anchor(leading_places(days, moves.place_visits, moves.place_bounds, least), days)


def find_homes(moves: Moves) -> Anchor:
    """Each user's home: the place where they spend the most nights.

    For a user who has activities, only a residence qualifies. For a fare card, home is the place
    that is most often the day's first entry.
    """
    (is_typed, is_residence), hours = _kinds_of_place(moves), moves.settings.night_hours
    allowed = is_residence | ~is_typed
    days = _days_present(moves, moves.departure_clock_us, hours, weekdays=False) * allowed
    # The last place of an evening need not be where someone sleeps. So visits are extended to the
    # next one only for users who were not seen at any one place on enough nights.
    if (leave_us := _until_the_next(moves)) is not None:
        has_enough = np.maximum.reduceat(days, moves.place_bounds[:-1]) >= moves.settings.min_days
        assumed = _days_present(moves, leave_us, hours, weekdays=False) * allowed
        days = np.where(np.repeat(has_enough, np.diff(moves.place_bounds)), days, assumed)
    if has_any(moves.users, "direction"):
        entries = np.flatnonzero(moves.direction == DIRECTION_NUMBERS[ENTRY])
        days = _for_cards(moves, days, moves.place[entries[_first_of_each_day(entries, moves)]])
    return _leading(moves, days)


def find_workplaces(moves: Moves, homes: Anchor) -> Anchor:
    """Each user's workplace: the place where they are at working hours on the most weekdays.

    Home and other residences do not qualify. For a fare card, the workplace is the commonest
    destination of a weekday's first trip from home.
    """
    is_home = np.zeros(len(moves.place_ids) + 1, bool)
    is_home[homes.place] = True
    allowed = ~(is_home[:-1] | _kinds_of_place(moves)[1])
    leave_us = moves.departure_clock_us if (late := _until_the_next(moves)) is None else late
    days = _days_present(moves, leave_us, moves.settings.work_hours, weekdays=True) * allowed
    if has_any(moves.users, "direction"):
        origin, destination = moves.trips.origin, moves.trips.destination
        day = (moves.arrival_clock_us[origin] - _TAP_DAY_STARTS_US) // DAY_US
        from_home = np.flatnonzero(is_home[moves.place[origin]] & ~is_weekend(day))
        first = from_home[_first_of_each_day(origin[from_home], moves)]
        days = _for_cards(moves, days, moves.place[destination[first]])
    return _leading(moves, days * ~is_home[:-1])


def anchor_columns(moves: Moves, name: str, anchor: Anchor) -> dict[str, pa.Array]:
    """The id, days, latitude and longitude columns of `mobility` for `name`: "home" or "work"."""
    lat, lon = moves.place_coordinates
    return {
        name: plain(look_up(moves.place_ids, anchor.place)),
        f"{name}_days": look_up(pa.array(anchor.days), anchor.place),
        f"{name}_lat": nullable(np.where(anchor.place < 0, np.nan, lat[anchor.place])),
        f"{name}_lon": nullable(np.where(anchor.place < 0, np.nan, lon[anchor.place])),
    }


def homes(users: pa.RecordBatch, settings: MovementSettings) -> pa.RecordBatch:
    """Each user's id, and the columns of `mobility` that describe their home."""
    moves = Moves(users, settings)
    found = anchor_columns(moves, "home", find_homes(moves))
    return pa.record_batch({"user_id": users["user_id"]} | found)


def roles(moves: Moves) -> Ints:
    """Each visit's position in ROLES; -1 for a user with no home, as any place might be home."""
    home = find_homes(moves)
    role = np.append(np.where(home.place < 0, -1, OTHER)[owners(moves.place_bounds)], -1)
    work = find_workplaces(moves, home).place
    role[home.place], role[work[home.place >= 0]] = HOME, WORK
    found: Ints = role.astype(np.int32)[moves.place]
    return found
