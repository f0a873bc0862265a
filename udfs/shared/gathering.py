"""Joins small batches, such as those of thousands of short files."""

from collections.abc import Iterable, Iterator

import pyarrow as pa


def gathered(batches: Iterable[pa.RecordBatch], size: int = 2**19) -> Iterator[pa.RecordBatch]:
    """The same rows, joined into batches of at least `size` bytes, except perhaps the last.

    Each batch has a fixed cost downstream, whatever its size.
    """
    for group in in_groups(batches, size):
        yield pa.concat_batches(group) if len(group) > 1 else group[0]


def in_groups(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[list[pa.RecordBatch]]:
    """The batches that have rows, in lists of at least `size` bytes, except perhaps the last."""
    waiting, held = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        held += batch.nbytes
        if held >= size:
            yield waiting
            waiting, held = [], 0
    if waiting:
        yield waiting
