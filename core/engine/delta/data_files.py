"""The Parquet files of a Delta table, and the log's entries for them."""

import json
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.transaction import AddAction, RemoveAction
from pyarrow import fs

from habitus.udfs.shared.gathering import gathered

_SMALL_BYTES, _FULL_BYTES = 32 * 2**20, 128 * 2**20
_ROW_GROUP_BYTES = 16 * 2**20
# The log keeps times to the millisecond.
_LOGGED_US = 1000


@dataclass(frozen=True)
class Folder:
    """A folder on this disk or in a bucket. `folder / name` is the path of a file in it."""

    files: fs.FileSystem
    path: str

    def __truediv__(self, name: str) -> str:
        return f"{self.path}/{name}"


class DataFile(NamedTuple):
    """A file's entry in the log. The bounds of its `time` are infinite if the log has none."""

    logged_path: str
    size: int
    first_us: float
    last_us: float

    @property
    def name(self) -> str:
        return unquote(self.logged_path)

    @property
    def is_small(self) -> bool:
        return self.size < _SMALL_BYTES

    def overlaps(self, first_us: int, last_us: int) -> bool:
        return self.first_us <= last_us and first_us <= self.last_us

    def lies_within(self, first_us: int, last_us: int) -> bool:
        return first_us <= self.first_us and self.last_us <= last_us


def files_of(table: DeltaTable) -> list[DataFile]:
    """The files of a table's version, in order of time."""
    actions = pa.table(table.get_add_actions(flatten=True))

    def bounds(column: str, slack_us: int, unknown: float) -> list[float]:
        if column not in actions.column_names:
            return [unknown] * len(actions)
        known = actions[column].cast(pa.timestamp("us", "UTC")).cast(pa.int64()).to_pylist()
        return [unknown if bound is None else bound + slack_us for bound in known]

    columns = (
        actions["path"].to_pylist(),
        actions["size_bytes"].to_pylist(),
        bounds("min.time", 0, float("-inf")),
        bounds("max.time", _LOGGED_US, float("inf")),
    )
    return sorted(map(DataFile, *columns, strict=True), key=lambda file: file.first_us)


def add_action(home: Folder, name: str, *, changes_rows: bool = True) -> AddAction:
    """The log's entry for a new file, with its rows and the range of its `time`."""
    with home.files.open_input_file(home / name) as file:
        footer, size = pq.read_metadata(file), file.size()
    statistics: dict[str, object] = {"numRecords": footer.num_rows}
    paths = [footer.schema.column(at).path for at in range(footer.num_columns)]
    # An attribute of users may be called `time` too.
    is_timed = "time" in paths and pa.types.is_timestamp(
        footer.schema.to_arrow_schema().field("time").type
    )
    if is_timed and footer.num_rows:
        groups = map(footer.row_group, range(footer.num_row_groups))
        times = [group.column(paths.index("time")).statistics for group in groups]
        first_us, last_us = min(t.min_raw for t in times), max(t.max_raw for t in times)
        statistics |= {
            "minValues": {"time": _logged(first_us)},
            "maxValues": {"time": _logged(last_us + _LOGGED_US - 1)},
            "nullCount": {"time": sum(each.null_count for each in times)},
        }
    return AddAction(name, size, {}, _now_ms(), changes_rows, json.dumps(statistics))


def remove_action(file: DataFile, *, changes_rows: bool = True) -> RemoveAction:
    return RemoveAction(file.logged_path, changes_rows, _now_ms(), file.size, {})


def rewrite(
    home: Folder, files: list[DataFile], schema: pa.Schema, without: tuple[int, int] | None = None
) -> list[str]:
    """Copy the rows of `files` into few new ones, except those whose `time` is in a range."""
    written, groups = [], gathered(_kept_rows(home, files, schema, without), _ROW_GROUP_BYTES)
    while (rows := next(groups, None)) is not None:
        written.append(f"part-00000-{uuid.uuid4().hex}.parquet")
        with (
            home.files.open_output_stream(home / written[-1]) as sink,
            pq.ParquetWriter(sink, schema) as writer,
        ):
            writer.write_batch(rows)
            while sink.tell() < _FULL_BYTES and (rows := next(groups, None)):
                writer.write_batch(rows)
    return written


def _kept_rows(
    home: Folder, files: list[DataFile], schema: pa.Schema, without: tuple[int, int] | None
) -> Iterator[pa.RecordBatch]:
    for path in (home / each.name for each in files):
        with pq.ParquetFile(path, filesystem=home.files, coerce_int96_timestamp_unit="us") as file:
            for batch in file.iter_batches(8192):
                for field in schema:  # A file may be older than a column.
                    if field.name not in batch.column_names:
                        batch = batch.append_column(field, pa.nulls(len(batch), field.type))
                rows = batch.select(schema.names).cast(schema)
                if without:
                    time_us = rows["time"].cast(pa.int64()).to_numpy()
                    rows = rows.filter((time_us < without[0]) | (time_us > without[1]))
                yield rows


def _logged(time_us: int) -> str:
    instant = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=time_us)
    return instant.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _now_ms() -> int:
    return int(time.time() * 1000)
