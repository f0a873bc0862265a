"""Reads Parquet and Feather files with pyarrow, keeping each file's own column types."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from habitus.ingest.read.formats import signatures
from habitus.ingest.read.formats.base import Cells, Format, Notice, Part, chunks_of, content_of
from habitus.ingest.read.formats.geometry import geometry_column
from habitus.ingest.read.formats.unpacking import seekable
from habitus.ingest.read.limits import require_few_columns

BATCH_ROWS = 65_536
_PART_ROWS = 2_000_000


def plain_column(column: pa.Array) -> pa.Array:
    """The column with dictionary and extension types unwrapped, and all text as `pa.string()`."""
    if isinstance(column.type, pa.BaseExtensionType):
        return plain_column(column.storage)
    if pa.types.is_dictionary(column.type):
        return plain_column(column.dictionary).take(column.indices)
    is_text = column.type in (pa.large_string(), pa.string_view(), pa.null())
    return column.cast(pa.string()) if is_text else column


@dataclass(frozen=True, kw_only=True)
class Typed(Format):
    """A source whose columns have types: a Parquet or Arrow file, or a table."""

    kind: str
    types: tuple[pa.DataType, ...]
    # The column that holds each row's point, in GeoParquet.
    geometry: str | None
    # The row groups at which a new part begins.
    cuts: tuple[int, ...] = ()

    def parts(self, size: int) -> list[Part]:
        return list(map(Part, (0, *self.cuts), (*self.cuts, None), strict=True))

    def read(
        self, stream: BinaryIO, wanted: Collection[int], part: Part, notice: Notice
    ) -> Iterator[Cells]:
        with seekable(stream) as file:
            if not part.start:
                notice.content += content_of(chunks_of(file))
            file.seek(0)
            for batch in self._batches(file, [self.columns[at] for at in wanted], part):
                yield self.cells_of(batch, wanted)

    def cells_of(self, batch: pa.RecordBatch, wanted: Collection[int]) -> Cells:
        """The cells of a batch whose first columns are the `wanted` ones, in that order.

        An engine labels timestamps with its session's zone, so the source's own zone is restored.
        """
        columns = {}
        for at, column in zip(wanted, map(plain_column, batch.columns), strict=False):
            if zone := getattr(self.types[at], "tz", None):
                column = column.view(pa.timestamp(column.type.unit, zone))
            columns[at] = column
        return Cells(columns, pa.nulls(len(batch), pa.string()))

    def _batches(self, file: BinaryIO, names: list[str], part: Part) -> Iterator[pa.RecordBatch]:
        if self.kind == signatures.PARQUET:
            parquet = _parquet(file)
            groups = range(parquet.num_row_groups)[part.start : part.end]
            for group in groups:
                for batch in parquet.iter_batches(BATCH_ROWS, [group], names, use_threads=False):
                    yield batch.select(names)
            return
        for batch in _arrow(file, self.kind):
            yield from pa.table(batch.select(names)).to_batches(BATCH_ROWS)


def _parquet(file: BinaryIO) -> pq.ParquetFile:
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us")


def _arrow(file: BinaryIO, kind: str) -> pa.RecordBatchReader:
    if kind == signatures.ARROW_STREAM:
        return pa.ipc.open_stream(file)
    stored = pa.ipc.open_file(file)
    batches = map(stored.get_batch, range(stored.num_record_batches))
    return pa.RecordBatchReader.from_batches(stored.schema, batches)


def typed_file(stream: BinaryIO, kind: str) -> Typed:
    """The format of a Parquet or Feather file, from its metadata."""
    with seekable(stream) as file:
        if kind != signatures.PARQUET:
            return typed(_arrow(file, kind).schema, kind)
        parquet = _parquet(file)
    schema, footer, cuts, rows = parquet.schema_arrow, parquet.metadata, list[int](), 0
    require_few_columns(len(schema))
    # Spark and Hive write instants as INT96, to which pyarrow gives no zone.
    instants = {column.path for column in footer.schema if column.physical_type == "INT96"}
    for at, field in enumerate(schema):
        if (
            field.name in instants
            and not field.type.tz
            and b"pandas" not in (schema.metadata or {})
        ):
            schema = schema.set(at, field.with_type(pa.timestamp("us", "UTC")))
    for group in range(footer.num_row_groups):
        if rows >= _PART_ROWS:
            cuts, rows = [*cuts, group], 0
        rows += footer.row_group(group).num_rows
    return typed(schema, kind, tuple(cuts))


def typed(schema: pa.Schema, kind: str, cuts: tuple[int, ...] = ()) -> Typed:
    require_few_columns(len(schema))
    columns, geometry = tuple(schema.names), geometry_column(schema)
    return Typed(
        columns=columns, kind=kind, types=tuple(schema.types), geometry=geometry, cuts=cuts
    )
