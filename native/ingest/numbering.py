"""Numbers distinct texts in order of first appearance, with a hash table kept across batches."""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.chance import Keys
from habitus.native.shared.jit import Ints, kernel


@kernel
def number_pairs(first: Keys, second: Keys, table: NDArray[np.uint64], known: int) -> Ints:
    """The number of each text, which is identified by its two hashes `first[i]` and `second[i]`.

    `table` is a hash table with linear probing that already holds `known` texts. New texts are
    added to it, and get the numbers `known`, `known + 1` and so on. Each row is a slot: the two
    hashes, then the number plus one, or 0 if the slot is empty. Its length is a power of two, and
    it must not fill up. Expected O(n).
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
