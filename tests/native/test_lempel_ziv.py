import numpy as np
import pytest

from habitus.native.predictability.lempel_ziv import match_sums
from support import packed
from twins import predictability as twin


def test_the_check_values():
    sequences = ["ABCD", "AAAA", "ABABAB", "ABCABCABD", "ABACABAC"]
    assert match_sums(*packed(sequences)).tolist() == [4, 8, 13, 21, 19]


@pytest.mark.parametrize("length", [1, 2, 30, 63, 64, 65, 127, 128, 129, 260])
def test_equals_its_twin_on_both_sides_of_each_word_and_method(length):
    rng = np.random.default_rng(length)
    sequences = [
        rng.integers(symbols, size=length).tolist() for symbols in (1, 2, 2, 3, 5, 40, 1000)
    ]
    for period in 2, 7, 50:
        periodic = np.arange(length) % period
        periodic[rng.integers(length, size=2)] = 99
        sequences.append(periodic.tolist())
    assert match_sums(*packed(sequences)).tolist() == [twin.lz_sum(each) for each in sequences]


@pytest.mark.parametrize("period", [1, 2, 168])
def test_a_million_periodic_visits_give_the_closed_form(period):
    # A method that compares block by block would need 10^11 steps here, and never finish.
    n = 1_000_000
    position = np.arange(n)
    longest = np.minimum(position - position % period, n - position)
    symbols = (position % period).astype(np.int32)
    assert match_sums(symbols, np.array([0, n], np.int32))[0] == (longest + 1).sum()
