"""Joins small batches, such as those of thousands of short files."""

from collections.abc import Iterable, Iterator

import pyarrow as pa


def gathered(batches: Iterable[pa.RecordBatch], size: int = 2**19) -> Iterator[pa.RecordBatch]:
    """The same rows, joined into batches of at least `size` bytes, except perhaps the last.

    Each batch has a fixed cost downstream, whatever its size.
    """
    waiting, held = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        held += batch.nbytes
        if held >= size:
            yield pa.concat_batches(waiting) if len(waiting) > 1 else batch
            waiting, held = [], 0
    if waiting:
        yield pa.concat_batches(waiting)
