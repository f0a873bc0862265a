"""Counts, for each pair of usage files, the keys that they share and those with equal counts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from habitus.udfs.shared.arrow import numbers

OVERLAPS = "earlier int, file int, shared bigint, agreed bigint"


def overlaps(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A row of `OVERLAPS` for each pair of files that share a key.

    The input has the columns key, file and count, with one row for each key and file. All the rows
    of a key must be in the same call.
    """
    from scipy import sparse

    if not (parts := list(batches)):
        return
    rows = pa.Table.from_batches(parts)
    file = numbers(rows["file"])

    def in_common(*columns: str) -> sparse.csr_array:
        """A files × files matrix: how many distinct values of these columns both files hold."""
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
