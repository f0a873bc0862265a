"""From lines of delimited text or JSON to the text of each mapped field.

Spark finds the lines, on any file system and through gzip. They are decoded and split here, as
Spark's CSV reader replaces bad bytes and pads or cuts bad rows without a word.
"""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.udfs.shared.arrow import bounds_of, look_up, numbers, owners

JSON = "json"
HEAD_LINES = 100
BAD_BYTES = "bytes are not valid in the encoding"
OPEN_QUOTE = "a quote is never closed"
WRONG_WIDTH = "the row has the wrong number of fields"
NOT_JSON = "the line is not a JSON object"
MAX_RECORD_LINES = 200
PADDING = " \t\n\0\xa0"
_HEAD_BYTES = 2**18


@dataclass(frozen=True)
class Layout:
    """How one file is read. `fields` gives each field's position among `columns`.

    `delimiter` is a character, a space for any white space, or JSON. A row has at least
    `min_width` fields and nothing beyond `columns`. Lines equal to one in `skipped` are not rows.
    """

    delimiter: str
    columns: tuple[str, ...]
    min_width: int
    skipped: tuple[str, ...]
    fields: Mapping[str, int]
    usual_width: int = 0


def _by_source(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, pa.Array]]:
    for batch in batches:
        runs = pc.run_end_encode(batch["source"])
        ends = runs.run_ends.to_pylist()
        for source, start, end in zip(runs.values.to_pylist(), [0, *ends], ends, strict=False):
            yield source, batch["line"][start:end]


def _joined(lines: pa.Array) -> bytes:
    whole = pa.ListArray.from_arrays([0, len(lines)], lines)
    return bytes(pc.binary_join(whole, pa.scalar(b"\n", lines.type))[0].as_py())


def as_lines(text: str) -> pa.Array:
    """The lines of `text`, whatever ends them, without padding or byte-order marks."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return pc.utf8_trim(pc.split_pattern(pa.array([text]), "\n").flatten(), "\ufeff ")


def heads(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, bytes, bool]]:
    """Each file, its first lines if they are here, and whether a line's quotes are odd."""
    first_lines: dict[str, list[bytes]] = {}
    open_quotes: dict[str, bool] = {}
    for batch in batches:
        odd = pc.bit_wise_and(pc.count_substring(batch["line"], b'"'), 1).cast(pa.bool_())
        open_quotes |= dict.fromkeys(batch["source"].filter(odd).unique().to_pylist(), True)
        for source, lines in _by_source(iter([batch.filter(batch["first_block"])])):
            known = first_lines.setdefault(source, [])
            known += lines[: HEAD_LINES - len(known)].to_pylist()
    for source in first_lines | open_quotes:
        yield source, b"\n".join(first_lines.get(source, []))[:_HEAD_BYTES], source in open_quotes


def split(lines: pa.Array, delimiter: str) -> tuple[pa.ListArray, pa.Array]:
    """The fields of records, and whether each record leaves a quote open."""
    if not pc.any(pc.match_substring(lines, '"')).as_py():
        nowhere = pa.array(np.zeros(len(lines), bool))
        if delimiter == " ":
            return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)), nowhere
        return pc.split_pattern(lines, delimiter), nowhere
    unclosed = _leaves_quote_open(lines, delimiter)
    if pc.any(unclosed).as_py():
        lines = pc.if_else(unclosed, pc.replace_substring(lines, '"', ""), lines)
    csv.field_size_limit(sys.maxsize >> 32)
    rows = csv.reader(lines.to_pylist(), delimiter=delimiter, skipinitialspace=True)
    return pa.array(list(rows), pa.list_(pa.string())), unclosed


def _leaves_quote_open(lines: pa.Array, delimiter: str) -> pa.Array:
    quoted = '"(?:[^"]|"")*'
    field = f' *(?:{quoted}"(?:[^{delimiter}"][^{delimiter}]*)?|[^{delimiter}" ][^{delimiter}]*|)'
    return pc.match_substring_regex(lines, f"^(?:{field}[{delimiter}])* *{quoted}$")


def _rejoined(lines: pa.Array, layout: Layout, *, final: bool) -> tuple[pa.Array, pa.Array]:
    """Lines joined into records where a quoted field holds a line break; and the undecided rest.

    A quote is a stray, and takes no later line with it, if it does not close into a well-formed row
    or if its lines would each be a row.
    """
    if layout.delimiter == JSON or not pc.any(pc.match_substring(lines, '"')).as_py():
        return lines, lines[:0]
    texts, records, done = lines.to_pylist(), [], 0
    for start in np.flatnonzero(numbers(_leaves_quote_open(lines, layout.delimiter))).tolist():
        if start < done:
            continue
        records += texts[done:start]
        ahead = texts[start : start + MAX_RECORD_LINES]
        if not final and len(ahead) < MAX_RECORD_LINES:
            return pa.array(records, pa.string()), lines[start:]
        done = start + _record_lines(ahead, layout)
        records.append("\n".join(texts[start:done]))
    return pa.array(records + texts[done:], pa.string()), lines[:0]


def _record_lines(lines: list[str], layout: Layout) -> int:
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    try:
        [row] = islice(reader, 1)
    except csv.Error:
        return 1
    fits = len(row) >= layout.min_width and not any(row[len(layout.columns) :])
    whole_rows = all(
        line.count(layout.delimiter) + 1 >= layout.min_width for line in lines[: reader.line_num]
    )
    return reader.line_num if fits and not whole_rows else 1


def _delimited_fields(records: pa.Array, layout: Layout) -> dict[str, pa.Array]:
    rows, unclosed = split(records, layout.delimiter)
    values, bounds = rows.flatten(), bounds_of(rows)
    width = np.diff(bounds)
    wrong = width < layout.min_width
    if (width > len(layout.columns)).any():
        row = owners(bounds)
        beyond = np.flatnonzero(np.arange(len(row)) - bounds[row] >= len(layout.columns))
        filled = pc.not_equal(pc.utf8_trim_whitespace(values.take(beyond)), "")
        wrong[row[beyond[numbers(filled)]]] = True
        if "host" in layout.fields:  # An empty surplus field may be a comma in a URL.
            wrong |= width > layout.usual_width
    faults = np.select([numbers(unclosed), wrong], [0, 1], -1)
    return {"fault": look_up(pa.array([OPEN_QUOTE, WRONG_WIDTH]), faults)} | {
        field: look_up(values, np.where(position < width, bounds[:-1] + position, -1))
        for field, position in layout.fields.items()
    }


def json_object(line: str) -> dict[str, str | None] | None:
    """An object's values as they were typed, nested ones under dotted names; None if it is none."""
    try:
        parsed = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        if "\\ud" in line.lower():  # Half of a surrogate pair is JSON, but it is not text.
            json.dumps(parsed, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    if not isinstance(parsed, dict):
        return None
    pending, values = list(parsed.items()), {}
    for key, value in pending:
        if isinstance(value, dict):
            pending += [(f"{key}.{inner}", nested) for inner, nested in value.items()]
        else:
            values[key] = value if value is None or isinstance(value, str) else json.dumps(value)
    return values


def _json_fields(records: pa.Array, layout: Layout) -> dict[str, pa.Array]:
    objects = [json_object(line) for line in records.to_pylist()]
    broken = pa.array([each is None for each in objects], pa.bool_())
    return {
        "fault": pc.if_else(broken, NOT_JSON, None),
        "line": pc.if_else(broken, records, None),
    } | {
        field: pa.array(
            [each.get(layout.columns[at]) if each else None for each in objects], pa.string()
        )
        for field, at in layout.fields.items()
    }


def _tidy(values: pa.Array) -> pa.Array:
    """Without padding, with one spelling for each accent, and null for nothing."""
    if not pc.all(pc.string_is_ascii(values)).as_py():
        values = pc.utf8_normalize(values, "NFC")
    values = pc.utf8_trim(values, PADDING)
    return pc.if_else(pc.is_in(values, pa.array(["", "\\N"])), None, values)


def _as_batch(source: str, found: dict[str, pa.Array], fields: list[str]) -> pa.RecordBatch:
    nothing = pa.nulls(len(found["fault"]), pa.string())
    return pa.record_batch(
        {
            "source": pa.repeat(source, len(nothing)),
            "fault": found["fault"],
            "line": found.get("line", nothing),
        }
        | {field: _tidy(found[field]) if field in found else nothing for field in fields}
    )


def _rows(records: pa.Array, layout: Layout) -> dict[str, pa.Array]:
    blank = pc.equal(pc.utf8_ltrim(records, ' \t",;|\x1a'), "")
    records = records.filter(
        pc.invert(pc.or_(blank, pc.is_in(records, pa.array(layout.skipped, pa.string()))))
    )
    return (_json_fields if layout.delimiter == JSON else _delimited_fields)(records, layout)


def _file_rows(
    parts: Iterable[pa.Array], layout: Layout, encoding: str
) -> Iterator[dict[str, pa.Array]]:
    undecided = pa.array([], pa.string())
    for data in parts:
        try:
            lines = pa.concat_arrays([undecided, as_lines(_joined(data).decode(encoding))])
        except UnicodeError:
            yield {"fault": pa.array([BAD_BYTES])}
            continue
        records, undecided = _rejoined(lines, layout, final=False)
        yield _rows(records, layout)
    if len(undecided):
        yield _rows(_rejoined(undecided, layout, final=True)[0], layout)


def read_fields(
    batches: Iterator[pa.RecordBatch],
    layouts: Mapping[str, Layout],
    users: Mapping[str, str],
    fields: list[str],
    encoding: str,
) -> Iterator[pa.RecordBatch]:
    """For each row its source, its fault if any, its line if it has no fields, and `fields`.

    `users` has the user of each source whose name gives one.
    """
    for source, parts in groupby(_by_source(batches), itemgetter(0)):
        for found in _file_rows(map(itemgetter(1), parts), layouts[source], encoding):
            if source in users:
                found["user"] = pa.repeat(users[source], len(found["fault"]))
            yield _as_batch(source, found, fields)
