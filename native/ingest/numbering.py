"""Numbers texts as they first come, across batches."""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.chance import Keys
from habitus.native.shared.jit import Ints, kernel


@kernel
def number_pairs(first: Keys, second: Keys, table: NDArray[np.uint64], known: int) -> Ints:
    """The number of each pair of hashes; new pairs get `known`, `known + 1` and so on. O(n).

    `table` has a row for each slot: the two hashes, and one more than their number, or 0 if empty.
    Its length is a power of two, and it must not fill up.
    """
    numbers, mask = np.empty(len(first), np.int32), np.uint64(len(table) - 1)
    for i in range(len(first)):
        slot = first[i] & mask
        while table[slot, 2] and (table[slot, 0] != first[i] or table[slot, 1] != second[i]):
            slot = (slot + np.uint64(1)) & mask
        if not table[slot, 2]:
            known += 1
            table[slot, 0], table[slot, 1], table[slot, 2] = first[i], second[i], known
        numbers[i] = table[slot, 2] - np.uint64(1)
    return numbers
