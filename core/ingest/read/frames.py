"""Reads inputs that are not files: DataFrames, Delta tables, and pandas, polars or Arrow tables."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from habitus.engine.columns import hash_of, quoted
from habitus.ingest.read.decoding import Decoder, NewNotice, NumberedCells
from habitus.ingest.read.formats.base import content_of
from habitus.ingest.read.formats.tables import BATCH_ROWS, Typed, typed
from habitus.ingest.read.formats.unpacking import explained
from habitus.ingest.read.matching import Matcher
from habitus.ingest.read.sources import Source
from habitus.udfs.shared.arrow import numbers

_HASH = "habitus hash"
_KIND = "table"
_PLAIN = (
    *(T.StringType, T.BinaryType, T.BooleanType, T.NumericType),
    *(T.DateType, T.TimestampType, T.TimestampNTZType),
)


def is_table(given: object) -> bool:
    return isinstance(given, DataFrame | pd.DataFrame) or hasattr(given, "__arrow_c_stream__")


def source_of_frame(frame: DataFrame, label: str, matcher: Matcher) -> Source:
    # Only timestamps need a type here: the batches bring their own types, but label timestamps with
    # the session's zone.
    is_instant = (isinstance(each.dataType, T.TimestampType) for each in frame.schema)
    kinds = (pa.timestamp("us", "UTC") if each else pa.null() for each in is_instant)
    form = typed(pa.schema(zip(frame.columns, kinds, strict=True)), _KIND)
    return Source(label, form, matcher.match(form.columns, label))


def read_frame(decoder: Decoder, number: int, frame: DataFrame) -> DataFrame:
    """The records of a DataFrame. Only the needed columns are passed from the engine to Python."""
    needed = (frame.schema[at] for at in decoder.sources[number].stored_positions)
    return decoder.decode(with_hash(frame, needed), partial(cells_of_batches, decoder, number))


def with_hash(frame: DataFrame, needed: Iterable[T.StructField], *others: str) -> DataFrame:
    """Select the `needed` columns as _0, _1, …, then a hash of the whole row, then `others`."""
    columns = (
        (quoted(each.name) if _is_passed_on(each) else quoted(each.name).cast("string")).alias(
            f"_{at}"
        )
        for at, each in enumerate(needed)
    )
    hashed = (each for each in frame.schema if each.name not in others)
    return frame.select(*columns, _row_hash(hashed), *others)


def _is_passed_on(column: T.StructField) -> bool:
    """Whether a column goes to Python with its own type, rather than cast to text."""
    return isinstance(column.dataType, (*_PLAIN, T.DayTimeIntervalType))


def _row_hash(schema: Iterable[T.StructField]) -> Column:
    """A hash of each row, over the columns whose types hash the same on both engines."""

    def comparable(column: T.StructField) -> Column:
        value, kind = quoted(column.name), column.dataType
        if isinstance(kind, T.NumericType):
            return value.cast("bigint" if isinstance(kind, T.IntegralType) else "double")
        return value

    plain = (column for column in schema if isinstance(column.dataType, _PLAIN))
    return hash_of(F.lit(0), *map(comparable, plain)).alias(_HASH)


def cells_of_batches(
    decoder: Decoder, number: int, batches: Iterable[pa.RecordBatch], new_notice: NewNotice
) -> NumberedCells:
    """The cells of batches laid out by `with_hash`. The rows' hashes are summed in a notice."""
    source, notice = decoder.sources[number], new_notice(number)
    assert isinstance(source.format, Typed)
    for batch in batches:
        notice.content += int(numbers(batch[_HASH]).sum())
        yield number, source.format.cells_of(batch, source.stored_positions)


def in_memory(given: Any, matcher: Matcher) -> tuple[Source, pa.Table]:
    """A pandas, polars or Arrow table as a source, and its columns in Arrow."""
    label = "the table"
    table = _from_pandas(given, matcher) if isinstance(given, pd.DataFrame) else pa.table(given)
    with explained(label, "utf-8"):
        form = typed(table.schema, _KIND)
    geometry = form.geometry or getattr(given, "active_geometry_name", None)
    return Source(label, form, matcher.match(form.columns, label, geometry)), table


def read_in_memory(
    spark: SparkSession, decoder: Decoder, number: int, table: pa.Table
) -> DataFrame:
    """The records of an Arrow table, decoded on the driver as engines lack some Arrow types."""
    source = decoder.sources[number]
    form, wanted = source.format, source.stored_positions
    assert isinstance(form, Typed)

    def read(new_notice: NewNotice) -> NumberedCells:
        notice = new_notice(number)
        for batch in table.select(wanted).combine_chunks().to_batches(BATCH_ROWS):
            notice.content += content_of([batch.serialize()])
            yield number, form.cells_of(batch, wanted)

    return spark.createDataFrame(pa.Table.from_batches(decoder.records(read), decoder.schema))


def _from_pandas(frame: Any, matcher: Matcher) -> pa.Table:
    """A pandas table in Arrow. Named index levels become columns; unneeded columns are null."""
    geometry = getattr(frame, "active_geometry_name", None)
    if geometry:
        frame = (frame.to_crs(4326) if frame.crs else frame).to_wkb()
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    names = list(map(str, frame.columns))
    wanted = matcher.find(names, geometry).positions

    def column(at: int) -> pa.Array:
        values = frame.iloc[:, at]
        try:
            return pa.array(values, from_pandas=True) if at in wanted else pa.nulls(len(frame))
        except pa.ArrowException, OverflowError:  # It mixes types, such as ids 7 and "a7".
            return pa.array(values.map(str, na_action="ignore"), pa.string(), from_pandas=True)

    return pa.table(list(map(column, range(len(names)))), names)
