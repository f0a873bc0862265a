"""Kernels for home and work: the places where a user spends certain hours on the most days.

Places are numbered through the whole batch, so that each number belongs to one user.
"""

import numpy as np

from habitus.model.units import DAY_US, FIRST_MONDAY_US, WEEKDAYS
from habitus.native.shared.jit import Ints, kernel


@kernel
def _weekdays_before(day: int) -> int:
    """The number of weekdays from the first Monday of 1970 up to, but not including, `day`."""
    since_monday = day - FIRST_MONDAY_US // DAY_US
    return since_monday // 7 * WEEKDAYS + min(since_monday % 7, WEEKDAYS)


@kernel
def days_present(
    arrive_us: Ints,
    leave_us: Ints,
    place: Ints,
    places: int,
    from_us: int,
    until_us: int,
    weekdays_only: bool,
) -> Ints:
    """For each place, the number of days on which a visit to it overlaps a daily span. O(n).

    Times are on the local clock, and each place's visits are in order. The span lasts from
    `from_us` to `until_us` after a day's midnight, and may end in the next day.
    """
    days, counted_before = np.zeros(places, np.int32), np.full(places, -(2**31), np.int32)
    for i in range(len(place)):
        first = (arrive_us[i] - until_us) // DAY_US + 1
        after = (leave_us[i] - from_us) // DAY_US + 1
        if weekdays_only:
            first, after = _weekdays_before(first), _weekdays_before(after)
        at = np.uint32(place[i])
        first = max(first, counted_before[at])
        days[at] += max(after - first, 0)
        counted_before[at] = max(after, first)
    return days


@kernel
def leading_places(days: Ints, visits: Ints, place_bounds: Ints, min_days: int) -> Ints:
    """Each user's place with the most days, or -1 if none has `min_days`. O(places).

    Ties go to the place with more visits, and then to the one that was visited first.
    """
    leading = np.full(len(place_bounds) - 1, -1, np.int32)
    for u in range(len(leading)):
        most = (np.int64(min_days) << 32) - 1
        for place in range(place_bounds[u], place_bounds[u + 1]):
            score = (np.int64(days[place]) << 32) + visits[place]
            if score > most:
                leading[u], most = place, score
    return leading
