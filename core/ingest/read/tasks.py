"""Shares the reading of files among an engine's tasks.

Python opens the files on this disk itself, and for the embedded engine those on S3. Spark hands
over those of a remote store: a small one whole, large text as lines, and large Parquet as columns.
"""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from habitus.engine.base import Batches, Engine
from habitus.engine.bucket_files import python_files
from habitus.engine.files import BUFFER_BYTES, URI, RemoteFiles
from habitus.ingest.read import limits
from habitus.ingest.read.decoding import Decoder, NewNotice, NumberedCells, Piece
from habitus.ingest.read.formats import signatures
from habitus.ingest.read.formats.base import Lines, Part, stream_of
from habitus.ingest.read.formats.tables import Typed
from habitus.ingest.read.frames import cells_of_batches, with_hash
from habitus.ingest.read.sources import File, Source
from habitus.model.errors import HabitusError
from habitus.model.paths import readable
from habitus.udfs.shared.arrow import joined_lines

SMALL_REMOTE_BYTES = 64 * 2**20
_ENDINGS = {(): "", (signatures.GZIP,): ".gz", (signatures.BZIP2,): ".bz2"}


def read_files(engine: Engine, decoder: Decoder) -> Iterator[DataFrame]:
    """The decoded rows of the sources that are files, in a DataFrame for each way of reading."""
    files: dict[File, list[int]] = {}
    for number, source in decoder.sources.items():
        if source.file:
            files.setdefault(source.file, []).append(number)
    if local := {file: own for file, own in files.items() if not file.is_remote}:
        yield _local(engine, decoder, local)
    if remote := {file: own for file, own in files.items() if file.is_remote}:
        assert isinstance(engine.files, RemoteFiles)
        yield from _remote(engine.files, decoder, remote)


def _local(engine: Engine, decoder: Decoder, files: dict[File, list[int]]) -> DataFrame:
    pieces, sizes = [], []
    for file, numbers in files.items():
        first = decoder.sources[numbers[0]]
        parts = [Part()] if first.packing else first.format.parts(file.size)
        pieces += [Piece(tuple(numbers), part) for part in parts]
        sizes += [file.size / len(parts) + BUFFER_BYTES] * len(parts)
    # Each task gets neighbouring pieces, of about the same size in all.
    count = min(len(pieces), engine.reading_tasks(int(sum(sizes))))
    middles = np.cumsum(sizes) - np.array(sizes) / 2
    bounds = np.searchsorted(middles, np.linspace(0, sum(sizes), count + 1))

    def read(batches: Batches, new_notice: NewNotice) -> NumberedCells:
        for task in (task for batch in batches for task in batch["id"].to_pylist()):
            for piece in pieces[bounds[task] : bounds[task + 1]]:
                yield from decoder.cells_of_file(piece, _open, new_notice)

    return decoder.decode(engine.spark.range(count, numPartitions=count), read)


def _open(path: str) -> io.BufferedReader:
    return python_files(path).open(path)


def _remote(
    store: RemoteFiles, decoder: Decoder, files: dict[File, list[int]]
) -> Iterator[DataFrame]:
    whole, as_lines = {}, {}
    by_schema: dict[pa.Schema, dict[str, int]] = {}
    for file, numbers in files.items():
        source, is_large = decoder.sources[numbers[0]], file.size > SMALL_REMOTE_BYTES
        if is_large and _spark_finds_lines(source):
            as_lines[file.path] = numbers[0]
        elif is_large and (schema := _schema_for_spark(source)):
            by_schema.setdefault(schema, {})[file.path] = numbers[0]
        elif file.size > limits.MAX_WHOLE_BYTES:
            raise HabitusError(
                f"{file.path} has to be read in one piece, and on a remote store the limit for "
                "that is 2 GB; copy it to a local disk, or unpack or split it."
            )
        else:
            whole[file.path] = Piece(tuple(numbers))
    if whole:
        yield decoder.decode(store.read_whole(list(whole)), partial(_of_contents, decoder, whole))
    if as_lines:
        yield decoder.decode(
            store.read_lines(list(as_lines)), partial(_of_lines, decoder, as_lines)
        )
    for schema, own in by_schema.items():
        needed = from_arrow_schema(schema, prefer_timestamp_ntz=True)
        rows = with_hash(store.read_parquet(list(own), needed), needed, URI)
        yield decoder.decode(rows, partial(_of_columns, decoder, own))


def _spark_finds_lines(source: Source) -> bool:
    """Whether Spark can split the file into lines. It knows compression only by the file's name."""
    ending = next((each for each in (".gz", ".bz2") if source.path.endswith(each)), "")
    is_text = isinstance(source.format, Lines) and source.format.can_be_split
    return is_text and _ENDINGS.get(source.packing) == ending


def _schema_for_spark(source: Source) -> pa.Schema | None:
    """The needed columns of a Parquet file, unless Spark cannot read the type of one."""
    form = source.format
    if not isinstance(form, Typed) or form.kind != signatures.PARQUET or source.packing:
        return None
    columns = {form.columns[at]: _type_for_spark(form.types[at]) for at in source.stored_positions}
    return None if None in columns.values() else pa.schema(columns)


def _type_for_spark(kind: pa.DataType) -> pa.DataType | None:
    if pa.types.is_dictionary(kind):
        return _type_for_spark(kind.value_type)
    if pa.types.is_timestamp(kind):
        return None if kind.unit == "ns" else pa.timestamp("us", kind.tz and "UTC")
    if kind in (pa.large_string(), pa.string_view()):
        return pa.string()
    same = pa.string(), pa.binary(), pa.float32(), pa.float64(), pa.date32(), pa.bool_()
    return (
        kind
        if kind in same or pa.types.is_signed_integer(kind) or pa.types.is_decimal128(kind)
        else None
    )


def _runs(
    batches: Batches, *keys: str
) -> Iterator[tuple[tuple[Any, ...], Iterable[pa.RecordBatch]]]:
    """The batches, cut and grouped by the values of columns that seldom change."""

    def cut() -> Iterator[tuple[tuple[Any, ...], pa.RecordBatch]]:
        for batch in batches:
            ends = sorted(
                {end for key in keys for end in pc.run_end_encode(batch[key]).run_ends.to_pylist()}
            )
            for start, end in zip([0, *ends], ends, strict=False):
                yield tuple(batch[key][start].as_py() for key in keys), batch[start:end]

    return ((values, map(itemgetter(1), own)) for values, own in groupby(cut(), itemgetter(0)))


def _of_contents(
    decoder: Decoder, pieces: dict[str, Piece], batches: Batches, new_notice: NewNotice
) -> NumberedCells:
    for batch in batches:
        for uri, content in zip(batch[URI].to_pylist(), batch["content"], strict=True):
            open_file = partial(_opened, content.as_buffer())
            yield from decoder.cells_of_file(pieces[readable(uri)], open_file, new_notice)


def _opened(content: pa.Buffer, path: str) -> io.BufferedReader:
    return io.BufferedReader(pa.BufferReader(content), BUFFER_BYTES)


def _of_lines(
    decoder: Decoder, numbers: dict[str, int], batches: Batches, new_notice: NewNotice
) -> NumberedCells:
    for (uri, start, end), own in _runs(batches, URI, "start", "end"):
        number, stream = (
            numbers[readable(uri)],
            stream_of(joined_lines(batch["line"]) for batch in own),
        )
        yield from decoder.cells_of(number, stream, Part(start, end), new_notice(number))


def _of_columns(
    decoder: Decoder, numbers: dict[str, int], batches: Batches, new_notice: NewNotice
) -> NumberedCells:
    for (uri,), own in _runs(batches, URI):
        yield from cells_of_batches(decoder, numbers[readable(uri)], own, new_notice)
