"""Finds the values that occur more than once among very many."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

_BITS = 64


def scatter(batches: Iterator[pa.RecordBatch], buckets: int) -> Iterator[pa.RecordBatch]:
    """A partition's 64-bit hashes as one row of bytes for each bucket."""
    if parts := [batch[0].to_numpy().view(np.uint64) for batch in batches]:
        hashes = np.sort(np.concatenate(parts))
        fences = np.array([2**_BITS * bucket // buckets for bucket in range(1, buckets)], np.uint64)
        blobs = [part.tobytes() for part in np.split(hashes, np.searchsorted(hashes, fences))]
        yield pa.record_batch({"bucket": np.arange(buckets, dtype=np.int32), "hashes": blobs})


def repeated(bucket: pa.Table) -> pa.Table:
    """The hashes that a bucket holds twice or more."""
    hashes = np.sort(np.frombuffer(b"".join(bucket["hashes"].to_pylist()), np.int64))
    return pa.table({"digest": np.unique(hashes[1:][hashes[1:] == hashes[:-1]])})
