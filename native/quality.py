"""Counts of moves that are too frequent or too fast to be those of one real person."""

import numpy as np

from habitus.native.shared.jit import Floats, Ints, kernel
from habitus.native.shared.sphere import distance_m


@kernel
def suspect_moves(
    times: tuple[Ints, Ints],
    place: Ints,
    bounds: Ints,
    points: Floats,
    limits: tuple[float, float, float],
) -> Ints:
    """A row for each user: (moves to a different place, moves in a burst, moves too fast). O(n).

    `times` are each visit's start and end in microseconds, and `place` is its row in `points`.
    `limits` are (gap in microseconds, distance in metres, speed in metres per microsecond). A move
    is in a burst if its two visits start at most that gap apart. It is too fast if it exceeds both
    the distance and the speed, timed from the end of the earlier visit.
    """
    (time_us, left_us), (burst_us, far_m, fast) = times, limits
    counts = np.zeros((len(bounds) - 1, 3), np.int32)
    for user in range(len(counts)):
        for i in range(bounds[user] + 1, bounds[user + 1]):
            if place[i] != place[i - 1]:
                counts[user, 0] += 1
                counts[user, 1] += time_us[i] - time_us[i - 1] <= burst_us
                reach_m = max(fast * (time_us[i] - left_us[i - 1]), far_m)
                counts[user, 2] += distance_m(points, place[i - 1], points, place[i]) > reach_m
    return counts
