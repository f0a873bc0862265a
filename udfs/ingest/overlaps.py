"""Counts the keys that each two files share, and those on which they also agree."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from habitus.udfs.shared.arrow import numbers

OVERLAPS = "earlier int, file int, shared bigint, agreed bigint"


def overlaps(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """From columns key, file and count, with all the rows of a key, and one for each file."""
    from scipy import sparse

    if not (parts := list(batches)):
        return
    rows = pa.Table.from_batches(parts)
    file = numbers(rows["file"])

    def in_common(*columns: str) -> sparse.csr_array:
        """For each two files, the values of these columns that both hold."""
        values = np.column_stack([numbers(rows[name]) for name in columns])
        value = np.unique(values, axis=0, return_inverse=True)[1].ravel()
        holds = sparse.csr_array((np.ones(len(file), np.int64), (value, file)))
        return sparse.csr_array(holds.T @ holds)

    shared = sparse.triu(in_common("key"), 1, "coo")
    if shared.nnz:
        yield pa.record_batch(
            {
                "earlier": shared.row.astype(np.int32),
                "file": shared.col.astype(np.int32),
                "shared": shared.data,
                "agreed": in_common("key", "count")[shared.row, shared.col],
            }
        )
