"""The one way in which Python runs on an engine's batches."""

from collections.abc import Callable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

Batches = Iterator[pa.RecordBatch]


class Origin(NamedTuple):
    """The arguments of a call of `map_batches`."""

    source: DataFrame
    body: Callable[[Batches], Batches]
    schema: str | StructType


# The DataFrames whose columns are the first ones that a body returns. Python can write these
# straight from the body, which spares the engine taking each row in and handing it back.
ORIGINS = WeakKeyDictionary[DataFrame, Origin]()


def _narrow(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_narrow(kind.value_type)))
    if pa.types.is_struct(kind):
        return pa.struct(field.with_type(_narrow(field.type)) for field in kind)
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(kind, kind)


def with_narrow_offsets(rows: pa.RecordBatch | pa.Table) -> pa.RecordBatch | pa.Table:
    """The same rows with plain strings and bytes, in place of the large ones of some sessions."""
    schema = pa.schema(field.with_type(_narrow(field.type)) for field in rows.schema)
    return rows if schema == rows.schema else rows.cast(schema)


def map_batches(
    frame: DataFrame, body: Callable[[Batches], Batches], schema: str | StructType
) -> DataFrame:
    """`mapInArrow`. The body gets plain strings and bytes, even from a session with large ones."""
    mapped = frame.mapInArrow(lambda batches: body(map(with_narrow_offsets, batches)), schema)
    ORIGINS[mapped] = Origin(frame, body, schema)
    return mapped
