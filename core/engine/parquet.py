"""Writes Parquet files on this disk with pyarrow, from within an engine's task.

Unlike the engines, pyarrow takes an encoding for each column. Instants seldom repeat, so a
dictionary of them is wasted work, and their differences are small.
"""

import uuid
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from habitus.engine.arrow_udfs import ORIGINS, Batches, map_batches
from habitus.udfs.shared.gathering import in_groups

# A reader's batch ends with its row group, and a row may hold all of a user's visits.
_ROW_GROUP_BYTES = 16 * 2**20
_VALUES_AT_ONCE = 32_768


def write_with_pyarrow(frame: DataFrame, folder: Path) -> None:
    """Add a file to a folder for each partition that has rows."""
    write: Callable[[Batches], Batches] = partial(_write_file, folder=folder)
    if origin := ORIGINS.get(frame):
        schema = to_arrow_schema(frame.schema, timezone="UTC")
        frame, write = origin.source, partial(_write_results, origin.body, schema, folder)
    map_batches(frame, write, "nothing int").collect()


def _write_results(
    body: Callable[[Batches], Batches], schema: pa.Schema, folder: Path, batches: Batches
) -> Batches:
    """Write the first columns of what `body` returns. As on the engines, names do not count."""
    first_columns = (rows.select(range(len(schema))) for rows in body(batches))
    typed = (rows.rename_columns(schema.names).cast(schema) for rows in first_columns)
    return _write_file(typed, folder)


def _write_file(batches: Batches, folder: Path) -> Batches:
    """Add a partition's rows to a folder, unless it has none."""
    groups = map(pa.Table.from_batches, in_groups(batches, _ROW_GROUP_BYTES))
    if (first := next(groups, None)) is None:
        return iter(())
    leaves = [leaf for field in first.schema for leaf in _leaves(field.name, field.type)]
    instants = [path for path, kind in leaves if _is_instant(path, kind)]
    folder.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(
        folder / f"{uuid.uuid4().hex}.parquet",
        first.schema,
        use_dictionary=[path for path, _ in leaves if path not in instants],
        column_encoding=dict.fromkeys(instants, "DELTA_BINARY_PACKED"),
        write_statistics=["time"],
        write_batch_size=_VALUES_AT_ONCE,
        # It would hold the session's time zone.
        store_schema=False,
    ) as writer:
        for rows in chain([first], groups):
            writer.write_table(rows, len(rows))
    return iter(())


def _leaves(path: str, kind: pa.DataType) -> Iterator[tuple[str, pa.DataType]]:
    """The columns of plain values, as Parquet names them."""
    if pa.types.is_list(kind):
        yield from _leaves(f"{path}.list.element", kind.value_type)
    elif pa.types.is_struct(kind):
        for field in kind:
            yield from _leaves(f"{path}.{field.name}", field.type)
    else:
        yield path, kind


def _is_instant(path: str, kind: pa.DataType) -> bool:
    is_in_microseconds = path.removesuffix(".list.element").endswith("_us")
    return bool(pa.types.is_timestamp(kind) or (kind == pa.int64() and is_in_microseconds))
