"""Shuffles days, keeping each day's length and the count of each step between two activities."""

from habitus.native.shared.chance import Keys, uniform
from habitus.native.shared.jit import Ints, as_int, kernel

_TRIES_PER_DAY = 100


@kernel
def crossed_days(steps: Ints, bounds: Ints, days: Ints, group_bounds: Ints, keys: Keys) -> Ints:
    """A copy of `steps` after many random swaps of beginnings or ends between days of one group.

    Day d has the activities `steps[bounds[d]:bounds[d + 1]]`. Group g has the days
    `days[group_bounds[g]:group_bounds[g + 1]]` and the random key `keys[g]`. Two days can swap
    their beginnings up to a position where both have the same activity. Ends are swapped in the
    same way, counting backwards. Each swap is its own inverse, so if a Markov chain made the days,
    the result is exactly as likely as the original. O(steps).
    """
    result = steps.copy()
    for group, key in enumerate(keys):
        own = days[group_bounds[group] : group_bounds[group + 1]]
        for draw in range(0, 3 * _TRIES_PER_DAY * len(own) * (len(own) > 1), 3):
            one, other = (
                own[int(uniform(key, draw) * len(own))],
                own[int(uniform(key, draw + 1) * len(own))],
            )
            shorter = min(bounds[one + 1] - bounds[one], bounds[other + 1] - bounds[other])
            count, from_end = divmod(int(uniform(key, draw + 2) * 2 * (shorter - 1)) + 2, 2)
            i, j, step = as_int(bounds[one]), as_int(bounds[other]), 1
            if from_end:
                i, j, step = as_int(bounds[one + 1]) - 1, as_int(bounds[other + 1]) - 1, -1
            if result[i + count * step] == result[j + count * step]:
                for at in range(0, count * step, step):
                    result[i + at], result[j + at] = result[j + at], result[i + at]
    return result
