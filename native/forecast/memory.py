"""The forecast's memory of one user's visits, and how each visit updates it.

The memory is one NumPy record, whose tables have ROWS rows. Each row but the first tracks one
place, which is then said to be "in mind". Row 0 stands for "somewhere else", and is credited with
every visit to a place that has no row. The fixed size bounds the cost of each visit.
"""

import math
from typing import Any

import numpy as np

from habitus.model.units import DAY_US, FIRST_MONDAY_US, HOUR_US, MINUTE_US, WEEKDAYS
from habitus.native.shared.jit import Ints, as_int, kernel

# A record with the FIELDS of this package, which a kernel reads as attributes.
Memory = Any

ROWS, ELSEWHERE = 48, 0
# A place's visits are counted in each of these contexts.
CONTEXTS = (
    "at about this hour",
    "at about this hour on this kind of day",
    "in this part of the day",
    "on this day of the week",
    "on this kind of day",
    "after a wait like this one",
    "after the last place",
    "after the last place in this part of the day",
    "when the last place but one was the same",
)
_CONTEXTS = len(CONTEXTS)
# Where each context's columns start in `counts`. The last three contexts depend on an earlier
# place, and share six columns for each row that this place may have, from _AFTER on.
_HOURS, _KIND_HOURS, _PARTS, _DAYS_OF_WEEK, _KINDS, _WAITS, _AFTER = 0, 24, 72, 96, 103, 105, 111
# Each visit multiplies every place's `recent` by the first, and the `lately` counts by the second.
_PLACE_FADES, _HABIT_FADES = 0.9, 0.97
# Added to fading counts so that they never become subnormal floats, which are slow.
_FLOOR = 1e-20
# The day changes at 04:00, so that a night out belongs to its evening.
_DAY_STARTS_US = 4 * HOUR_US
_LOG_STEP, _BITS_OF_ONE = np.float32(math.log(2) / 2**23), np.int32(127 << 23)

FIELDS = [
    ("counts", np.float32, (ROWS, _AFTER + 6 * ROWS)),
    # For each row: its place, its visits, its faded count of visits, and the local time, sequence
    # number and day of its latest visit.
    ("place", np.int64, ROWS),
    ("visits", np.float32, ROWS),
    ("recent", np.float32, ROWS),
    ("last_us", np.int64, ROWS),
    ("last_visit", np.int64, ROWS),
    ("last_day", np.int64, ROWS),
    # The row that most recently followed each row, and each class of wait (see `look_at`); or -1.
    ("successor", np.int64, ROWS),
    ("after_wait", np.int64, 6),
    # The numbers of rows in use, of visits so far and of distinct places so far; the row of the
    # last place, and that of the different place before it.
    *((name, np.int64) for name in ("rows", "seen", "known", "last", "before")),
    # Faded counts of all visits, of visits to a place with no row, and of repeats of a place.
    *((name, np.float32) for name in ("lately", "new_lately", "again_lately")),
    # The visit being guessed: its day, the time since the previous visit, the class of that wait,
    # and its column in `counts` for each context.
    ("day", np.int64),
    ("wait_us", np.int64),
    ("wait", np.int64),
    ("columns", np.uint32, _CONTEXTS),
]


@kernel
def rough_log(value: float) -> np.float32:
    """A fast natural logarithm, to within 0.06: it is linear between successive powers of two."""
    return np.float32(np.int32(np.float32(value).view(np.int32) - _BITS_OF_ONE)) * _LOG_STEP


@kernel
def begin(memory: Memory) -> None:
    """Reset the memory for a new user."""
    memory.rows = memory.seen = memory.known = memory.last = memory.before = 0
    memory.lately = memory.new_lately = memory.again_lately = 0
    _clear(memory, ELSEWHERE)
    for wait in range(len(memory.after_wait)):
        memory.after_wait[wait] = -1
    memory.last_us[ELSEWHERE] = memory.last_day[ELSEWHERE] = 0


@kernel
def _clear(memory: Memory, row: int) -> None:
    memory.rows = max(memory.rows, row + 1)
    for column in range(_AFTER + 6 * memory.rows):
        memory.counts[row, column] = 0
    for other in range(memory.rows):
        for column in range(_AFTER + 6 * row, _AFTER + 6 * row + 6):
            memory.counts[other, column] = 0
    memory.visits[row], memory.recent[row], memory.successor[row] = 0, 0, -1


@kernel
def look_at(memory: Memory, clock_us: int) -> None:
    """Set the memory's `day`, `wait_us`, `wait` and `columns` for a visit at this local time.

    The wait is the time since the previous visit. Its six classes are: under 10 minutes, under an
    hour, under 5 hours, longer but on the same day, on another day within 24 hours, and longer.
    """
    memory.wait_us = wait_us = max(clock_us - memory.last_us[memory.last], 0)
    memory.day, hour = divmod((clock_us - _DAY_STARTS_US) // HOUR_US, 24)
    weekday = (memory.day - FIRST_MONDAY_US // DAY_US) % 7
    kind = int(weekday >= WEEKDAYS)
    wait = (wait_us >= 10 * MINUTE_US) + (wait_us >= HOUR_US) + (wait_us >= 5 * HOUR_US)
    if wait == 3 and memory.day != memory.last_day[memory.last]:
        wait = 4 + (wait_us >= DAY_US)
    columns, memory.wait = memory.columns, wait
    columns[0], columns[1] = _HOURS + hour, _KIND_HOURS + 24 * kind + hour
    columns[2], columns[3] = _PARTS + hour, _DAYS_OF_WEEK + weekday
    columns[4], columns[5] = _KINDS + kind, _WAITS + wait
    columns[6] = _AFTER + 6 * memory.last
    columns[7] = _AFTER + 6 * memory.last + 1 + (hour >= 7) + (hour >= 11) + (hour >= 15)
    columns[8] = _AFTER + 6 * memory.before + 5


@kernel
def _unlink(rows: Ints, row: int) -> None:
    """Replace `row` with -1, so that the next place in that row does not inherit these links."""
    for at in range(len(rows)):
        if rows[at] == row:
            rows[at] = -1


@kernel
def admit(memory: Memory, place: int, row_of: Ints) -> int:
    """Give `place` an empty row and return it, updating `row_of`, which maps places to rows.

    When all rows are taken, the place with the lowest (its visits)^2 / (the user's visits since its
    latest) loses its row. The last two places never do.
    """
    row = memory.rows
    if row == ROWS:
        least = np.inf
        for other in range(1, ROWS):
            worth = memory.visits[other] ** 2 / (memory.seen - memory.last_visit[other])
            if worth < least and other != memory.last and other != memory.before:
                row, least = other, worth
        row_of[memory.place[row]] = ELSEWHERE
        _unlink(memory.successor, row)
        _unlink(memory.after_wait, row)
    _clear(memory, row)
    memory.place[row], row_of[place] = place, row
    return int(row)


@kernel
def _count(memory: Memory, row: int, clock_us: int) -> None:
    """Add the current visit to a row's counts in each context, and note it as the row's latest.

    The visit also counts in part for nearby hours: one hour each way in the two contexts "at about
    this hour", and three hours each way in "in this part of the day".
    """
    counts, hour = memory.counts, as_int(memory.columns[0])
    for context in range(_CONTEXTS):
        counts[row, memory.columns[context]] += 1
    for near in (hour + 23) % 24, (hour + 1) % 24:
        counts[row, _HOURS + near] += 0.5
        counts[row, memory.columns[1] - hour + near] += 0.5
    for apart in range(1, 4):
        counts[row, _PARTS + (hour + apart) % 24] += 1 - apart / 4
        counts[row, _PARTS + (hour + 24 - apart) % 24] += 1 - apart / 4
    memory.recent[row] += 1
    memory.last_us[row], memory.last_day[row] = clock_us, memory.day
    memory.last_visit[row] = memory.seen


@kernel
def remember(memory: Memory, row: int, visits: int, was_elsewhere: bool, clock_us: int) -> None:
    """Record that the visit last passed to `look_at` was to the place in `row`.

    `visits` counts that place's visits, this one included. `was_elsewhere` says that the place had
    no row until now, so that the visit is also credited to "somewhere else".
    """
    for other in range(memory.rows):
        memory.recent[other] = memory.recent[other] * _PLACE_FADES + _FLOOR
    _count(memory, row, clock_us)
    memory.visits[row] = visits
    memory.successor[memory.last] = memory.after_wait[memory.wait] = row
    if was_elsewhere:
        _count(memory, as_int(ELSEWHERE), clock_us)
        memory.visits[ELSEWHERE] += 1
    memory.lately = memory.lately * _HABIT_FADES + 1
    memory.new_lately = memory.new_lately * _HABIT_FADES + was_elsewhere + _FLOOR
    memory.again_lately = memory.again_lately * _HABIT_FADES + (row == memory.last) + _FLOOR
    memory.seen, memory.known = memory.seen + 1, memory.known + (visits == 1)
    if row != memory.last:
        memory.before, memory.last = memory.last, row
