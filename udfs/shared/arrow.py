"""Conversions between Arrow columns and the flat arrays of kernels, copying only if they must."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from habitus.model.units import DAY_US, FIRST_MONDAY_US, HOUR_US, SECOND_US, WEEK_HOURS, WEEKDAYS
from habitus.native.shared.chance import Keys, text_keys
from habitus.native.shared.jit import Flags, Floats, Ints


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column as one array, with its chunks combined if it has several."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A numeric or boolean column as a NumPy array; null floats become NaN."""
    return np.asarray(whole(column).to_numpy(zero_copy_only=False))


def flat(lists: pa.ListArray) -> NDArray[Any]:
    """The elements of a list column, end to end."""
    return numbers(lists.flatten())


def bounds_of(lists: pa.ListArray) -> Ints:
    """Where each list begins in `flat(lists)`, and where the last one ends."""
    offsets: Ints = lists.offsets.to_numpy()
    bounds: Ints = offsets - offsets[0]
    return bounds


def bounds_from(lengths: Ints) -> Ints:
    """The bounds of slices of these lengths."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def cuts(bounds: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Cut the slices into ranges (first, end) that each hold about `size` elements.

    No slice is split, and none may be empty.
    """
    return pairwise(
        np.unique(np.searchsorted(bounds, [*range(0, bounds[-1], size), bounds[-1]])).tolist()
    )


def owners(bounds: Ints) -> Ints:
    """For each element of a flat array, the number of the slice that it is in."""
    return np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))


def as_lists(
    values: pa.Array | NDArray[Any], bounds: Ints, missing: Flags | None = None
) -> pa.ListArray:
    """The list column with these elements and bounds. It is null where `missing` says so."""
    mask = pa.array(missing) if missing is not None and missing.any() else None
    return pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), values, mask=mask)


def as_binary(values: Ints, bounds: Ints) -> pa.Array:
    """Each slice as its bytes, which Spark moves and caches far faster than an array."""
    offsets = (bounds * values.itemsize).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)


def from_binary(column: pa.Array, dtype: type[np.signedinteger]) -> tuple[Ints, Ints]:
    """The inverse of `as_binary`."""
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset)
    values = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]].copy().view(dtype)
    return values, (bounds - bounds[0]) // values.itemsize


def nullable(values: Floats) -> pa.Array:
    """Floats as an Arrow array, with null in place of NaN."""
    missing = np.isnan(values)
    return pa.array(values, mask=missing if missing.any() else None)


def look_up(labels: pa.Array, codes: Ints) -> pa.Array:
    """The label of each code; -1 becomes null."""
    return labels.take(pa.array(codes, mask=codes < 0))


def encode(column: pa.Array | pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each value's code (null is -1), and the value of each code. Some codes may be unused.

    A column that is dictionary-encoded keeps its codes, so its dictionary must repeat no value.
    """
    if pa.types.is_signed_integer(column.type) and len(column) and not column.null_count:
        values = numbers(column)
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):
            codes = np.subtract(values, low, dtype=np.int32 if abs(low) < 2**30 else np.int64)
            labels = pa.array(low + np.arange(high - low + 1), column.type)
            return codes.astype(np.int32, copy=False), labels
    if pa.types.is_null(column.type):
        return np.full(len(column), -1, np.int32), pa.array([], pa.string())
    encoded = whole(pc.dictionary_encode(column))
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return numbers(codes).astype(np.int32, copy=False), encoded.dictionary


def encode_in_order(column: pa.Array | pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Like `encode`, with codes in the order of their values."""
    codes, labels = encode(column)
    order = numbers(pc.sort_indices(labels))
    return np.append(np.argsort(order), -1).astype(np.int32)[codes], labels.take(order)


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.uint8], Ints]:
    """The UTF-8 bytes of a text column, and each text's bounds in them."""
    texts = texts.cast(pa.string())
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


def joined_lines(lines: pa.Array) -> bytes:
    """All the texts or byte strings of a column joined together, each followed by a line break."""
    ended = pa.concat_arrays([lines.cast(pa.binary()), pa.array([b""])])
    return bytes(
        pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), b"\n")[0].as_buffer()
    )


def user_keys(user_ids: pa.Array, seed: int, repeat: int = 0) -> Keys:
    """A key for each user's own stream of random numbers. Each `repeat` gives different keys."""
    return text_keys(*text_bytes(user_ids), seed + (repeat << 32))


def on_local_clock(time_us: Ints, utc_offset_s: Ints) -> Ints:
    """What the local clock read at each instant."""
    clock: Ints = utc_offset_s.astype(np.int64)
    clock *= SECOND_US
    clock += time_us
    return clock


def hour_of_week(clock_us: Ints) -> Ints:
    """The hour, from Monday 00:00, of each reading of the local clock."""
    return ((clock_us - FIRST_MONDAY_US) // HOUR_US % WEEK_HOURS).astype(np.int32)


def is_weekend(day: Ints) -> Flags:
    """Whether each day, counted from 1970, is a Saturday or a Sunday."""
    return (day - FIRST_MONDAY_US // DAY_US) % 7 >= WEEKDAYS


def local_us(users: pa.RecordBatch) -> Ints:
    """The local clock of every visit of a batch of trajectories."""
    return on_local_clock(flat(users["time_us"]), flat(users["utc_offset_s"]))


def plain(labels: pa.Array) -> pa.Array:
    """A column with its dictionary encoding removed, if it has one."""
    return labels.dictionary_decode() if pa.types.is_dictionary(labels.type) else labels


def shared_codes(users: pa.RecordBatch, codes: str, labels: str) -> Ints:
    """Turn per-user codes into positions that are unique across the batch; -1 stays -1.

    Each user's list in the column `codes` indexes that user's list in the column `labels`. The
    result indexes `flat(users[labels])`. Passing "place" for both also gives each user's places
    numbers of their own, as no user has more places than visits.
    """
    own = flat(users[codes])
    first = np.repeat(bounds_of(users[labels])[:-1], np.diff(bounds_of(users[codes])))
    return own + first if codes == "place" else np.where(own < 0, np.int32(-1), own + first)


def column_names(schema: str) -> list[str]:
    """The names in a schema such as `kind int, key bigint`, whose types have no commas."""
    return [column.split()[0] for column in schema.split(",")]
