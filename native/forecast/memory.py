"""What the forecast keeps in mind of one user, and how each visit changes it.

It is one record. Row 0 of its tables stands for "somewhere else", and is credited with every visit
to a place that is not in mind. The other rows are places, and there are a bounded number of those.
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
# Where the columns of each context start. The last three have six columns for each row.
_HOURS, _KIND_HOURS, _PARTS, _WEEKDAYS, _KINDS, _WAITS, _AFTER = 0, 24, 72, 96, 103, 105, 111
# What is left, after one more visit, of a place's recent visits and of the user's recent habits.
_PLACE_FADES, _HABIT_FADES = 0.9, 0.97
# It keeps a fading float from becoming subnormal, and slow.
_FLOOR = 1e-20
# The day changes at 04:00, so that a night out belongs to its evening.
_DAY_STARTS_US = 4 * HOUR_US
_LOG_STEP, _BITS_OF_ONE = np.float32(math.log(2) / 2**23), np.int32(127 << 23)

FIELDS = [
    ("counts", np.float32, (ROWS, _AFTER + 6 * ROWS)),
    # By row: its place, its visits, those faded, and the time, number and day of the last one.
    ("place", np.int64, ROWS),
    ("visits", np.float32, ROWS),
    ("recent", np.float32, ROWS),
    ("last_us", np.int64, ROWS),
    ("last_visit", np.int64, ROWS),
    ("last_day", np.int64, ROWS),
    # The row that came last after each row, and after each kind of wait; or -1.
    ("successor", np.int64, ROWS),
    ("after_wait", np.int64, 6),
    # The rows in use, the visits and the places so far, and the rows of the last two places.
    *((name, np.int64) for name in ("rows", "seen", "known", "last", "before")),
    # Faded counts of all visits, of those to a new place, and of those to the same place again.
    *((name, np.float32) for name in ("lately", "new_lately", "again_lately")),
    # The visit in question: its day, the wait for it, and the column of each of its contexts.
    ("day", np.int64),
    ("wait_us", np.int64),
    ("wait", np.int64),
    ("columns", np.uint32, _CONTEXTS),
]


@kernel
def rough_log(value: float) -> np.float32:
    """The natural logarithm to within 0.06, in straight lines between the powers of two."""
    return np.float32(np.int32(np.float32(value).view(np.int32) - _BITS_OF_ONE)) * _LOG_STEP


@kernel
def begin(memory: Memory) -> None:
    """Start on another user."""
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
    """Work out the contexts of a visit at this local time."""
    memory.wait_us = wait_us = max(clock_us - memory.last_us[memory.last], 0)
    memory.day, hour = divmod((clock_us - _DAY_STARTS_US) // HOUR_US, 24)
    weekday = (memory.day - FIRST_MONDAY_US // DAY_US) % 7
    kind = int(weekday >= WEEKDAYS)
    wait = (wait_us >= 10 * MINUTE_US) + (wait_us >= HOUR_US) + (wait_us >= 5 * HOUR_US)
    if wait == 3 and memory.day != memory.last_day[memory.last]:
        wait = 4 + (wait_us >= DAY_US)
    columns, memory.wait = memory.columns, wait
    columns[0], columns[1] = _HOURS + hour, _KIND_HOURS + 24 * kind + hour
    columns[2], columns[3] = _PARTS + hour, _WEEKDAYS + weekday
    columns[4], columns[5] = _KINDS + kind, _WAITS + wait
    columns[6] = _AFTER + 6 * memory.last
    columns[7] = _AFTER + 6 * memory.last + 1 + (hour >= 7) + (hour >= 11) + (hour >= 15)
    columns[8] = _AFTER + 6 * memory.before + 5


@kernel
def admit(memory: Memory, place: int, row_of: Ints) -> int:
    """An empty row for a place. When all are taken, the least used of late gives way."""
    row = memory.rows
    if row == ROWS:
        least = np.inf
        for other in range(1, ROWS):
            worth = memory.visits[other] ** 2 / (memory.seen - memory.last_visit[other])
            if worth < least and other != memory.last and other != memory.before:
                row, least = other, worth
        row_of[memory.place[row]] = ELSEWHERE
    _clear(memory, row)
    memory.place[row], row_of[place] = place, row
    return int(row)


@kernel
def _count(memory: Memory, row: int, clock_us: int) -> None:
    """A visit also counts for the hours near its own: one each way, or three for a part."""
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
    """Count the visit that was last looked at. It makes so many `visits` to its place."""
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
