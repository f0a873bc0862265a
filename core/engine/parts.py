"""Rows that are split by key, and that travel to their part as Arrow messages.

An engine then moves a few large messages, which is far cheaper than moving each row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from habitus.engine.arrow_udfs import Batches, map_batches
from habitus.udfs.shared.gathering import gathered

# The column with the number of each row's part.
PART = "habitus part"
_BYTES_AT_ONCE = 64 * 2**20


@dataclass(frozen=True)
class Parts:
    """Rows in parts that each fit in memory, with all the rows of a key in one part."""

    frame: DataFrame
    # Turns the batches of one partition of `frame` into the batches of each part in it.
    split: Callable[[Batches], Iterator[Batches]]

    def each(self, body: Callable[..., Batches], schema: str, /, **arguments: Any) -> DataFrame:
        """Call `body(batches, **arguments)` on the executors, once for each part."""
        split = self.split
        return map_batches(
            self.frame,
            lambda batches: chain.from_iterable(body(part, **arguments) for part in split(batches)),
            schema,
        )


def messages_by_part(batches: Batches) -> Iterator[dict[int, pa.Buffer]]:
    """For each 64 MB of rows, one message for each value of PART, without that column."""
    for rows in gathered(batches, _BYTES_AT_ONCE):
        part = rows[PART].to_numpy()
        # numpy sorts narrow integers by radix, in linear time.
        order = np.argsort(part.astype(np.min_scalar_type(part.max())), kind="stable")
        rows, sizes = rows.drop_columns(PART).take(order), np.bincount(part)
        starts = sizes.cumsum() - sizes
        yield {
            int(number): as_message(rows.slice(starts[number], sizes[number]))
            for number in np.flatnonzero(sizes)
        }


def as_message(rows: pa.RecordBatch) -> pa.Buffer:
    """The rows as a compressed Arrow stream."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
        stream.write_batch(rows)
    return sink.getvalue()


def read_message(source: pa.Buffer | pa.NativeFile) -> pa.RecordBatchReader:
    """The rows of a message, or of the next message in a file."""
    return pa.ipc.open_stream(source, options=pa.ipc.IpcReadOptions(use_threads=False))
