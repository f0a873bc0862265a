"""Finds the 64-bit hashes that occur more than once, without shuffling a row for each hash."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from habitus.udfs.shared.arrow import numbers

_BITS = 64
_HASHES_AT_ONCE = 4_000_000


def scatter(batches: Iterator[pa.RecordBatch], buckets: int) -> Iterator[pa.RecordBatch]:
    """Split a partition's hashes into `buckets` ranges of value, to be shuffled by bucket.

    Each output row has a bucket's number, and many of its hashes packed as bytes.
    """
    fences = np.array([2**_BITS * bucket // buckets for bucket in range(1, buckets)], np.uint64)
    while parts := list(_some_hashes(batches)):
        hashes = np.sort(np.concatenate(parts))
        blobs = [part.tobytes() for part in np.split(hashes, np.searchsorted(hashes, fences))]
        yield pa.record_batch({"bucket": np.arange(buckets, dtype=np.int32), "hashes": blobs})


def _some_hashes(batches: Iterator[pa.RecordBatch]) -> Iterator[NDArray[np.uint64]]:
    count = 0
    for batch in batches:
        yield numbers(batch[0]).view(np.uint64)
        if (count := count + len(batch)) >= _HASHES_AT_ONCE:
            return


def repeated(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The hashes that occur twice or more, given all the rows of `scatter` for some buckets."""
    blobs = (blob for batch in batches for blob in batch["hashes"].to_pylist())
    hashes = np.sort(np.frombuffer(b"".join(blobs), np.int64))
    yield pa.record_batch({"digest": np.unique(hashes[1:][hashes[1:] == hashes[:-1]])})
