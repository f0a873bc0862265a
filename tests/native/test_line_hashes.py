from functools import reduce

import numpy as np
import pytest

from habitus.native.ingest.lines import count_and_hash


def twin(line):
    state = reduce(lambda h, byte: (h ^ byte) * 0x100000001B3 % 2**64, line, 0xCBF29CE484222325)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        state = (state ^ state >> shift) * factor % 2**64
    return state ^ state >> 31


@pytest.mark.parametrize("seed", range(5))
def test_the_hash_is_the_sum_of_those_of_the_lines_that_hold_anything(seed):
    text = np.append(np.random.default_rng(seed).choice(list(b"ab\xff\n"), 500), 10).astype(
        np.uint8
    )
    lines = text.tobytes().split(b"\n")[:-1]
    assert count_and_hash(text) == (len(lines), sum(map(twin, filter(None, lines))) % 2**64)
