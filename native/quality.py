"""Signs that a user's visits are not those of one person going about."""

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
    """For each user: their moves between places, those in a burst, and those that are too fast.

    `times` are each visit's start and the instant at which it was left, in microseconds. `place`
    is a row of `points`. `limits` are a burst's longest gap in microseconds, and the metres and
    the metres a microsecond above which a move is too fast. O(n).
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
