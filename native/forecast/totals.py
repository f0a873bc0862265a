"""Adds up the outcomes of guesses."""

import numpy as np

from habitus.native.shared.jit import Ints, kernel


@kernel
def totals_by_key(key: Ints, keys: int, outcomes: Ints, bounds: Ints) -> Ints:
    """A row for each key: the sums of the columns of `outcomes`, then the number of users. O(n).

    `key` and the rows of `outcomes` are by visit, and keys are below `keys`. Key -1 is skipped, and
    so is each user's first visit, which is not guessed.
    """
    sums, last_user = np.zeros((keys, outcomes.shape[1] + 1), np.int64), np.full(keys, -1, np.int32)
    for u in range(len(bounds) - 1):
        for i in range(bounds[u] + 1, bounds[u + 1]):
            if key[i] >= 0:
                at = np.uint32(key[i])
                for column in range(outcomes.shape[1]):
                    sums[at, column] += outcomes[i, column]
                sums[at, -1] += last_user[at] != u
                last_user[at] = u
    return sums
