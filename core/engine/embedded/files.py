"""Local files through pyarrow, as Sail cannot say which file a row came from."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from habitus.engine import listing
from habitus.engine.base import SOURCE, Batches, Files
from habitus.engine.embedded.working_files import BATCH_ROWS
from habitus.engine.machine import cores
from habitus.model.errors import unreadable_parquet
from habitus.model.paths import without_file_scheme
from habitus.udfs.shared.gathering import gathered

_STRETCH_BYTES = 64 * 2**20
_BLOCK_BYTES = 2 * 2**20
_COMPRESSED = (".gz", ".bz2", ".zst", ".lz4")

# A source is a number that stands for a file, as each row carries it and a path is long.
_numbers = count()
_sources: dict[str, str] = {}
_paths: dict[str, str] = {}


def _source_of(path: str) -> str:
    source = _sources.setdefault(path, str(next(_numbers)))
    _paths[source] = path
    return source


def _path_of(source: str) -> str:
    return _paths.get(source, source)


class _Stretch(NamedTuple):
    """The lines of a file that begin in a range of its bytes."""

    path: str
    start: int = 0
    end: float = float("inf")


class LocalFiles(Files):
    def __init__(self, spark: SparkSession) -> None:
        self._spark, self.path_of = spark, _path_of

    def list_files(self, pattern: str) -> list[str] | None:
        return listing.list_files(pattern)

    def has_delta_log(self, folder: str) -> bool:
        return Path(without_file_scheme(folder), "_delta_log").is_dir()

    def read_lines(self, files: list[str], *, whole: bool, holding: str = "") -> DataFrame:
        stretches = []
        for file in files:
            if whole or file.endswith(_COMPRESSED):
                stretches.append(_Stretch(file))
            else:
                starts = range(0, Path(file).stat().st_size, _STRETCH_BYTES)
                stretches += [_Stretch(file, start, start + _STRETCH_BYTES) for start in starts]
        read = _whole_file if whole else partial(_lines, holding=holding.encode())
        pieces = [partial(read, stretch) for stretch in stretches]
        return self._on_all_cores(pieces, "source string, block bigint, line binary")

    def read_parquet(
        self, root: str, files: list[str], wanted: Callable[[list[str]], list[str]]
    ) -> DataFrame:
        constants = {file: _partition_values(without_file_scheme(root), file) for file in files}
        try:
            footers = {file: pq.read_metadata(file) for file in files}
            schemas = [footer.schema.to_arrow_schema() for footer in footers.values()]
            from_folders = [name for values in constants.values() for name in values]
            names = dict.fromkeys([name for each in schemas for name in each.names] + from_folders)
            picked = wanted(list(names))
            schema = pa.unify_schemas(
                pa.schema(
                    (name, _as_in_spark(each.field(name).type))
                    for name in picked
                    if name in each.names
                )
                for each in [*schemas, pa.schema(dict.fromkeys(from_folders, pa.string()))]
            )
            schema = pa.schema([(SOURCE, pa.string()), *map(schema.field, picked)])
        except pa.ArrowException as error:
            raise unreadable_parquet(root, str(error).rstrip(".")) from None
        pieces = [
            partial(_row_group, file, group, schema, constants[file] | {SOURCE: _source_of(file)})
            for file, footer in footers.items()
            for group in range(footer.num_row_groups)
        ]
        return self._on_all_cores(pieces, from_arrow_schema(schema, prefer_timestamp_ntz=True))

    def _on_all_cores(self, pieces: list[partial[Batches]], schema: object) -> DataFrame:
        def read(numbers: Batches) -> Batches:
            own = (pieces[number] for batch in numbers for number in batch["id"].to_pylist())
            return gathered(batch for piece in own for batch in piece())

        numbers = self._spark.range(len(pieces), numPartitions=max(min(len(pieces), cores()), 1))
        return numbers.mapInArrow(read, schema)  # type: ignore[arg-type]


def _as_lines(path: str, block: int, lines: pa.Array) -> pa.RecordBatch:
    source, blocks = pa.repeat(_source_of(path), len(lines)), pa.repeat(block, len(lines))
    return pa.record_batch({"source": source, "block": blocks, "line": lines})


def _whole_file(stretch: _Stretch) -> Batches:
    with pa.input_stream(stretch.path) as file:
        yield _as_lines(stretch.path, 0, pa.array([file.read()], pa.binary()))


def _lines(stretch: _Stretch, holding: bytes) -> Batches:
    for position, text in _blocks(stretch):
        if position and holding not in text:
            continue
        if not position:  # As Spark does.
            text = text.removeprefix(codecs.BOM_UTF8)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = pc.split_pattern(pa.array([text.removesuffix(b"\n")]), b"\n").flatten()
        for start in range(0, len(lines), BATCH_ROWS):
            yield _as_lines(stretch.path, position + start, lines[start : start + BATCH_ROWS])


def _blocks(stretch: _Stretch) -> Iterator[tuple[int, bytes]]:
    """Whole lines, a few megabytes at a time, and the position of each block in the file."""
    with io.BufferedReader(pa.input_stream(stretch.path)) as file:
        position = stretch.start
        if position:  # The line that holds the byte before belongs to an earlier stretch.
            file.seek(position - 1)
            position += len(file.readline()) - 1
        while position < stretch.end:
            text = file.read(int(min(_BLOCK_BYTES, stretch.end - position)))
            if not text:
                return
            if not text.endswith(b"\n"):
                text += file.readline()
            yield position, text
            position += len(text)


def _partition_values(root: str, file: str) -> dict[str, str | None]:
    pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", file.removeprefix(root))
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in (pairs if file.startswith(root) else [])
    }


def _as_in_spark(kind: pa.DataType) -> pa.DataType:
    """The type that Spark gives a Parquet column, as far as ingest tells types apart."""
    if pa.types.is_dictionary(kind):
        return _as_in_spark(kind.value_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_integer(kind):
        return pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    if kind in (pa.large_string(), pa.string_view(), pa.null()):
        return pa.string()
    if kind in (pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    return kind


def _row_group(
    path: str, group: int, schema: pa.Schema, constants: dict[str, str | None]
) -> Batches:
    with pq.ParquetFile(path) as file:
        stored = [name for name in file.schema_arrow.names if name in schema.names]
        for batch in file.iter_batches(BATCH_ROWS, [group], stored, use_threads=False):
            columns = [
                batch[field.name].cast(field.type, safe=False)
                if field.name in stored
                else pa.repeat(pa.scalar(constants.get(field.name), field.type), len(batch))
                for field in schema
            ]
            yield pa.record_batch(columns, schema)
