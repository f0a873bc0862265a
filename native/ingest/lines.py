"""A hash of a text's lines that does not depend on their order, or on how the text is cut."""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.chance import mix
from habitus.native.shared.jit import kernel

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_LINE_END = ord("\n")


@kernel
def count_and_hash(text: NDArray[np.uint8]) -> tuple[int, np.uint64]:
    """The number of line feeds in `text`, and a hash of its lines.

    The hash is the sum, modulo 2^64, of mix(FNV-1a(line)) over the lines that are not empty. Bytes
    after the last line feed are ignored. O(bytes).
    """
    count, total, line = 0, np.uint64(0), _FNV_START
    for byte in text:
        if byte != _LINE_END:
            line = (line ^ np.uint64(byte)) * _FNV_PRIME
        else:
            total += mix(line) if line != _FNV_START else np.uint64(0)
            count, line = count + 1, _FNV_START
    return count, total
