"""Writes a table to one local file, in batches so that it need not fit in memory."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from habitus.lake.json_text import GeoJSONWriter, as_json
from habitus.lake.lake import Lake
from habitus.lake.queries import Queried
from habitus.model.errors import HabitusError
from habitus.model.inputs import INPUTS
from habitus.udfs.shared.gathering import gathered

# Spreadsheets evaluate a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = r"^([\t\r\n]|\s*[=+\-@])"
_PLAIN_NUMBER = r"^-\d+(\.\d+)?$"
_BYTES_AT_ONCE = 32 * 2**20


def export(lake: Lake, found: Queried, sql: str, out: Path) -> int:
    """Write a query's rows as CSV, Parquet or GeoJSON, atomically, and return their number."""
    # A row of a result may hold all of a user's visits, so the inputs' size counts too.
    size = max(map(lake.count, (found.table.name, *INPUTS)))
    return write_pieces(found.store.stream(found.table.name, sql, size), out, found.table.positions)


def write_pieces(pieces: Iterator[pa.Table], out: Path, positions: tuple[str, ...] = ()) -> int:
    """Write Arrow tables to one file in the format of its suffix, and return the number of rows.

    There must be at least one piece. `positions` is `Table.positions`, which GeoJSON needs.
    """
    writers = {
        ".csv": pyarrow.csv.CSVWriter,
        ".parquet": pyarrow.parquet.ParquetWriter,
        ".geojson": lambda file, _: GeoJSONWriter(file, positions),
    }
    convert = _for_spreadsheets if out.suffix.lower() == ".csv" else lambda rows: rows
    first, count = next(pieces), 0
    schema = convert(first).schema
    with (
        atomic_file(out) as file,
        writers[out.suffix.lower()](file, schema) as sink,
        ThreadPoolExecutor(1) as converter,
    ):
        # Each large piece becomes a row group. One is converted while the last is written.
        batches = (batch for piece in chain([first], pieces) for batch in piece.to_batches())
        large = map(pa.table, gathered(batches, _BYTES_AT_ONCE))
        for rows in converter.map(convert, large, buffersize=1):
            sink.write_table(rows.cast(schema))
            count += len(rows)
    return count


@contextmanager
def drafting(folder: Path, out: Path) -> Iterator[Path]:
    """A hidden folder in `folder`, for files that are then moved into place as `out`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".habitus-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise HabitusError(
            f"Cannot write {out} ({error.strerror}); choose another place."
        ) from None


@contextmanager
def atomic_file(out: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `out` only once the block has written all of it."""
    with drafting(out.parent, out) as drafts:
        with (drafts / out.name).open("wb") as file:
            yield file
        (drafts / out.name).replace(out)


def _for_spreadsheets(rows: pa.Table) -> pa.Table:
    """Prepare rows for CSV: instants in UTC, and arrays, maps and structs as JSON.

    Text that a spreadsheet would evaluate as a formula gets a leading apostrophe.
    """
    columns = []
    for column in rows.columns:
        if pa.types.is_timestamp(column.type):
            # Arrow writes a time with no zone five times as fast as one in UTC.
            text = column.cast(pa.timestamp("us")).cast(pa.string())
            column = pc.binary_join_element_wise(text, "Z", "")
        elif pa.types.is_nested(column.type):
            column = as_json(column.combine_chunks())
        elif pa.types.is_string(column.type):
            column = _without_formulas(column)
        columns.append(column)
    return pa.table(columns, rows.column_names)


def _without_formulas(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    suspects = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(suspects).as_py():
        return texts
    runs = pc.and_not(suspects, pc.match_substring_regex(texts, _PLAIN_NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
