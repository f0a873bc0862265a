"""Which successive visits are trips."""

import numpy as np

from habitus.model.inputs import DIRECTION_NUMBERS, ENTRY, EXIT
from habitus.native.shared.jit import Ints, kernel

_EXIT, _ENTRY = DIRECTION_NUMBERS[EXIT], DIRECTION_NUMBERS[ENTRY]


@kernel
def find_trips(
    time_us: Ints,
    leave_us: Ints,
    place: Ints,
    direction: Ints,
    bounds: Ints,
    longest_ride_us: int,
    longest_gap_us: int,
) -> tuple[Ints, Ints, Ints, Ints]:
    """Find the pairs of successive visits that are trips. O(n).

    Returns the positions of each trip's origin and destination visits, each user's bounds in the
    trips, and each user's number of long gaps.

    `direction` says whether a visit is a fare card's entry or exit, and is 0 if it is no fare tap.
    An entry and the next tap are a trip if that tap is an exit within `longest_ride_us`. Two
    successive visits that are not taps are a trip if they are at different places and at most
    `longest_gap_us` apart. If they are further apart, the move counts as a long gap.

    A clock that counts whole minutes can give an entry and an exit the same time. The exit is then
    taken first if a ride is under way, and otherwise second.
    """
    origin, destination = np.empty(len(place), np.int32), np.empty(len(place), np.int32)
    trip_bounds, long_gaps = np.zeros(len(bounds), np.int32), np.zeros(len(bounds) - 1, np.int32)
    trips = 0
    for u in range(len(long_gaps)):
        last, put_off = -1, -1
        for position in range(bounds[u], bounds[u + 1]):
            i = position
            is_riding = last >= 0 and direction[last] == _ENTRY
            is_riding = is_riding and time_us[i] - time_us[last] <= longest_ride_us
            if put_off >= 0:
                i, put_off = put_off, -1
            elif (
                direction[i] == (_ENTRY if is_riding else _EXIT)
                and i + 1 < bounds[u + 1]
                and time_us[i + 1] == time_us[i]
                and direction[i] + direction[i + 1] == _ENTRY + _EXIT
            ):
                i, put_off = i + 1, i
            is_trip = is_riding and direction[i] == _EXIT
            if last >= 0 and direction[last] == 0 and direction[i] == 0:
                moves = place[i] != place[last]
                is_late = time_us[i] - leave_us[last] > longest_gap_us
                is_trip = moves and not is_late
                long_gaps[u] += moves and is_late
            origin[trips], destination[trips] = last, i
            trips += is_trip
            last = i
        trip_bounds[u + 1] = trips
    return origin[:trips], destination[:trips], trip_bounds, long_gaps
