"""Writes a table to one local file, a few rows at a time."""

import tempfile
from collections.abc import Iterator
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

# Spreadsheets run a cell that starts like this, unless it is a plain number.
_FORMULA = r"^([\t\r\n]|\s*[=+\-@])"
_PLAIN_NUMBER = r"^-\d+(\.\d+)?$"
_BYTES_AT_ONCE = 32 * 2**20


def export(lake: Lake, found: Queried, sql: str, out: Path) -> int:
    """Write a query as CSV, Parquet or GeoJSON, whole or not at all. The result is its rows."""
    # A row of a result may hold all of a user's visits, so the inputs' size counts too.
    size = max(map(lake.count, (found.table.name, *INPUTS)))
    return write_pieces(found.store.stream(found.table.name, sql, size), out, found.table.positions)


def write_pieces(pieces: Iterator[pa.Table], out: Path, positions: tuple[str, ...] = ()) -> int:
    """In the format that the file's name ends with. The result is the number of rows."""
    writers = {
        ".csv": pyarrow.csv.CSVWriter,
        ".parquet": pyarrow.parquet.ParquetWriter,
        ".geojson": lambda file, _: GeoJSONWriter(file, positions),
    }
    convert = _for_spreadsheets if out.suffix.lower() == ".csv" else lambda rows: rows
    first, count = next(pieces), 0
    schema = convert(first).schema
    with replacing(out) as file, writers[out.suffix.lower()](file, schema) as sink:
        for rows in filter(len, _gathered(chain([first], pieces))):
            sink.write_table(convert(rows).cast(schema))
            count += len(rows)
    return count


@contextmanager
def replacing(out: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `out` only once the block has written all of it."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".habitus-", dir=out.parent) as scratch:
            draft = Path(scratch) / out.name
            with draft.open("wb") as file:
                yield file
            draft.replace(out)
    except OSError as error:
        raise HabitusError(
            f"Cannot write {out} ({error.strerror}); choose another place."
        ) from None


def _gathered(pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Larger pieces, as each is a row group of Parquet."""
    waiting, size = [], 0
    for rows in pieces:
        waiting.append(rows)
        size += rows.nbytes
        if size >= _BYTES_AT_ONCE:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _for_spreadsheets(rows: pa.Table) -> pa.Table:
    """Instants in UTC, arrays and maps as JSON, and text that could run behind an apostrophe."""
    columns = []
    for column in rows.columns:
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("us", "UTC"))
        elif pa.types.is_nested(column.type):
            column = as_json(column.combine_chunks())
        elif pa.types.is_string(column.type):
            runs = pc.and_not(
                pc.match_substring_regex(column, _FORMULA),
                pc.match_substring_regex(column, _PLAIN_NUMBER),
            )
            column = pc.if_else(runs, pc.binary_join_element_wise("'", column, ""), column)
        columns.append(column)
    return pa.table(columns, rows.column_names)
