"""Random numbers keyed by user, so that no draw depends on how users are batched."""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.jit import Floats, Ints, kernel

Keys = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mix(state: np.uint64) -> np.uint64:
    """SplitMix64's output function: a bijection that scatters neighbouring states."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def uniform(key: np.uint64, draw: int) -> float:
    """Draw number `draw` of the stream `key`, in [0, 1)."""
    return float(mix(key + _GOLDEN * np.uint64(draw + 1)) >> np.uint64(11)) / 2.0**53


@kernel
def uniforms(keys: Keys, count: int) -> Floats:
    """The first `count` draws of each stream: (key, draw)."""
    draws = np.empty((len(keys), count))
    for row, key in enumerate(keys):
        for draw in range(count):
            draws[row, draw] = uniform(key, draw)
    return draws


@kernel
def text_keys(text: NDArray[np.uint8], bounds: Ints, seed: int) -> Keys:
    """One stream key for each text. O(bytes)."""
    keys = np.empty(len(bounds) - 1, np.uint64)
    for u in range(len(keys)):
        key = mix(np.uint64(seed) + _GOLDEN)
        for i in range(bounds[u], bounds[u + 1]):
            key = mix((key ^ np.uint64(text[i])) + _GOLDEN)
        keys[u] = key
    return keys


@kernel
def shuffled(values: Ints, bounds: Ints, keys: Keys) -> Ints:
    """Each slice in a uniformly random order (Fisher and Yates). O(n)."""
    result = values.copy()
    for u in range(len(keys)):
        own = result[bounds[u] : bounds[u + 1]]
        for i in range(1, len(own)):
            j = int(uniform(keys[u], i) * (i + 1))
            own[i], own[j] = own[j], own[i]
    return result
