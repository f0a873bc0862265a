"""The match lengths behind the Lempel-Ziv estimate of the entropy rate.

m_i is the length of the longest block that starts at position i and also lies wholly inside the
positions before i. Symbols are numbered from 0 within each user.
"""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.arrays import longest
from habitus.native.shared.jit import Ints, as_int, kernel

_MASK_BITS = 128
_ONE = np.uint64(1)
# Columns of the suffix automaton's states, and of its transitions.
_LENGTH, _LINK, _LAST_EDGE = range(3)
_SOURCE, _SYMBOL, _TARGET, _PREVIOUS = range(4)


@kernel
def _sum_by_masks(symbols: Ints, masks: NDArray[np.uint64]) -> int:
    """The sum of m_i for at most 128 symbols, by bit-parallel matching.

    Two 64-bit words mark the earlier positions at which the current block also ends. `masks[s]`
    marks the positions of symbol s, and is all zeros before and after. O(sum of m_i) with a tiny
    constant, which beats the automaton on short sequences.
    """
    n = len(symbols)
    total = 0
    for i in range(n):
        low, high = masks[symbols[i], 0], masks[symbols[i], 1]
        ahead = i
        while low | high:
            ahead += 1
            if ahead == n:
                break
            high = (high << _ONE | low >> np.uint64(63)) & masks[symbols[ahead], 1]
            low = low << _ONE & masks[symbols[ahead], 0]
        total += ahead - i
        masks[symbols[i], i >> 6] |= _ONE << np.uint64(i & 63)
    for symbol in symbols:
        masks[symbol, 0] = masks[symbol, 1] = 0
    return total


@kernel
def _slot(edges: Ints, mask: int, state: int, symbol: int) -> int:
    """The row of `edges` for the transition (state, symbol), or the free row where it would go.

    Most states have only one transition. A state's first transition is in the row with the state's
    number, which keeps memory accesses close together. The other transitions, at most n, are in an
    open-addressed hash table at the end of `edges`.
    """
    if edges[state, _SOURCE] < 0 or edges[state, _SYMBOL] == symbol:
        return state
    last = len(edges) - 1
    probe = (state * 0x2545F491 + symbol * 0x61C88647) >> 8 & mask
    while edges[last - probe, _SOURCE] >= 0 and (
        edges[last - probe, _SOURCE] != state or edges[last - probe, _SYMBOL] != symbol
    ):
        probe = (probe + 1) & mask
    return last - probe


@kernel
def _connect(states: Ints, edges: Ints, slot: int, state: int, symbol: int, target: int) -> None:
    edges[slot, _SOURCE], edges[slot, _SYMBOL], edges[slot, _TARGET] = state, symbol, target
    edges[slot, _PREVIOUS] = states[state, _LAST_EDGE]
    states[state, _LAST_EDGE] = slot


@kernel
def _add_state(states: Ints, state: int, length: int, link: int) -> None:
    states[state, _LENGTH], states[state, _LINK], states[state, _LAST_EDGE] = length, link, -1


@kernel
def _table_size(n: int) -> int:
    size = 16
    while size < n + n // 4:
        size *= 2
    return size


@kernel
def _sum_by_automaton(symbols: Ints, states: Ints, edges: Ints) -> int:
    """The sum of m_i in O(n): m_(i+1) >= m_i - 1, so the end of the match only moves forward.

    The suffix automaton (Blumer et al. 1985) of the positions before i has at most 2n states and 3n
    transitions. Each step extends it at states that the match has just read, which are still in the
    processor's cache. The extension is written inline, as a separate kernel would take up to 50%
    longer.
    """
    n = len(symbols)
    mask = _table_size(n) - 1
    edges[: 2 * n + 1, _SOURCE] = -1
    edges[len(edges) - mask - 1 :, _SOURCE] = -1
    _add_state(states, 0, 0, -1)
    whole, count = 0, 1
    state = length = total = 0
    for i in range(n):
        while i + length < n:
            slot = _slot(edges, mask, state, as_int(symbols[i + length]))
            if edges[slot, _SOURCE] < 0:
                break
            state = edges[slot, _TARGET]
            length += 1
        total += length

        # Add position i to the automaton. `whole` is the state of the entire sequence so far, and
        # each suffix with no transition for this symbol gets one to it.
        symbol = as_int(symbols[i])
        suffix, whole = whole, count
        count += 1
        _add_state(states, whole, i + 1, 0)
        slot = 0
        while suffix >= 0:
            slot = _slot(edges, mask, suffix, symbol)
            if edges[slot, _SOURCE] >= 0:
                break
            _connect(states, edges, slot, suffix, symbol, whole)
            suffix = states[suffix, _LINK]
        if suffix >= 0:
            target = edges[slot, _TARGET]
            if states[target, _LENGTH] == states[suffix, _LENGTH] + 1:
                states[whole, _LINK] = target
            else:
                clone = count
                count += 1
                _add_state(states, clone, states[suffix, _LENGTH] + 1, states[target, _LINK])
                edge = states[target, _LAST_EDGE]
                while edge >= 0:
                    copied = as_int(edges[edge, _SYMBOL])
                    free = _slot(edges, mask, clone, copied)
                    _connect(states, edges, free, clone, copied, edges[edge, _TARGET])
                    edge = edges[edge, _PREVIOUS]
                while suffix >= 0:
                    slot = _slot(edges, mask, suffix, symbol)
                    if edges[slot, _TARGET] != target:
                        break
                    edges[slot, _TARGET] = clone
                    suffix = states[suffix, _LINK]
                states[target, _LINK] = states[whole, _LINK] = clone

        # Drop the match's first symbol, and follow suffix links to the state that now holds the
        # match. That state may be a clone that was just made.
        length = max(length - 1, 0)
        while state and length <= states[states[state, _LINK], _LENGTH]:
            state = states[state, _LINK]
    return total


@kernel
def match_sums(symbols: Ints, bounds: Ints) -> Ints:
    """The sum of (m_i + 1) for each user, in time linear in the user's length."""
    most = longest(bounds)
    masks = np.zeros((_MASK_BITS, 2), np.uint64)
    states = np.empty((2 * most + 1, 3), np.int32)
    edges = np.empty((len(states) + _table_size(most), 4), np.int32)
    sums = np.empty(len(bounds) - 1, np.int64)
    for u in range(len(sums)):
        own = symbols[bounds[u] : bounds[u + 1]]
        if len(own) <= _MASK_BITS:
            sums[u] = len(own) + _sum_by_masks(own, masks)
        else:
            sums[u] = len(own) + _sum_by_automaton(own, states, edges)
    return sums
