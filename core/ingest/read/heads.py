"""Finds each text file's layout from its first lines, on the executors."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import pyarrow as pa
from pydantic import TypeAdapter
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_partition
from habitus.ingest.options import Options
from habitus.ingest.read.fields import Matcher
from habitus.ingest.read.layout import sniff
from habitus.model.errors import HabitusError
from habitus.udfs.ingest import lines

_LAYOUT = TypeAdapter(lines.Layout)


def bad_bytes(file: str, encoding: str) -> HabitusError:
    return HabitusError(
        f"{file} is not valid {encoding} text; name its encoding with --encoding, such as "
        "cp1252, gbk or utf-16."
    )


def find_layouts(
    text: DataFrame, path_of: Callable[[str], str], matcher: Matcher, options: Options
) -> tuple[dict[str, lines.Layout], set[str]]:
    """The layout of each file with rows, and the files in which a quote may span lines.

    `text` has the first lines of each file, and those with a quote.
    """
    marked = text.select("source", "line", (F.col("block") == 0).alias("first_block"))
    schema = "source string, layout string, error string, open_quotes boolean"
    sniffed = each_partition(
        marked, _sniff_files, schema, path_of=path_of, matcher=matcher, options=options
    )
    files = sorted(sniffed.toArrow().to_pylist(), key=lambda file: path_of(file["source"]))
    if error := next(filter(None, (file["error"] for file in files)), None):
        raise HabitusError(error)
    # Most files are alike, and share one object in what is sent to each task.
    parse = cache(_LAYOUT.validate_json)
    layouts = {file["source"]: parse(file["layout"]) for file in files if file["layout"]}
    return layouts, {file["source"] for file in files if file["open_quotes"]}


def _sniff_files(
    batches: Iterator[pa.RecordBatch],
    path_of: Callable[[str], str],
    matcher: Matcher,
    options: Options,
) -> Iterator[pa.RecordBatch]:
    known_names, files = matcher.known_names, []
    for source, head, open_quotes in lines.heads(batches):
        file, found, error = path_of(source), None, None
        try:
            text = _decode_head(head, file, options.encoding)
            if layout := sniff(text, known_names, options.skip_lines):
                layout = replace(layout, fields=matcher.match(layout.columns, file))
                found = _LAYOUT.dump_json(layout).decode()
        except HabitusError as refusal:
            error = str(refusal)
        files.append((source, found, error, open_quotes))
    if files:
        kinds = pa.string(), pa.string(), pa.string(), pa.bool_()
        columns = list(map(pa.array, zip(*files, strict=True), kinds))
        yield pa.record_batch(columns, ["source", "layout", "error", "open_quotes"])


def _decode_head(head: bytes, file: str, encoding: str) -> list[str]:
    try:
        # Incremental, as the head may end in the middle of a character.
        text = codecs.getincrementaldecoder(encoding)().decode(head)
    except UnicodeError:
        raise bad_bytes(file, encoding) from None
    if text.count("\0") > len(text) // 3:
        raise bad_bytes(file, encoding)
    if re.match(r"\ufeff?\s*\[\s*\{", text):
        raise HabitusError(f"{file} is one JSON array; save it as JSON lines, one object a line.")
    return list(lines.as_lines(text).to_pylist()[: lines.HEAD_LINES])
