"""Reads delimited text and JSON lines on the executors, each file by its own layout."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.engine.frames import each_partition, spread, union_of
from habitus.engine.sizing import task_count
from habitus.ingest.options import Options
from habitus.ingest.read.fields import Matcher
from habitus.ingest.read.heads import find_layouts
from habitus.ingest.time.written import TIME_FIELDS, parts_schema
from habitus.model.errors import HabitusError
from habitus.udfs.ingest import lines
from habitus.udfs.ingest.timestamps import with_times
from habitus.udfs.shared.gathering import gathered

_STRETCH_LINES = 20_000


@dataclass(frozen=True)
class TextFiles:
    """The rows of all the files that have any, with the layout of each such source."""

    rows: DataFrame | None
    layouts: dict[str, lines.Layout]


def user_in_name(file: str, pattern: str) -> str:
    """The pattern's first group or whole match in the file's name; with a slash, in its path."""
    match = re.search(pattern, file if "/" in pattern else PurePosixPath(file).name)
    if not match or not (user := match[1] if match.groups() else match[0]):
        raise HabitusError(
            f"--user-from-filename {pattern} finds no user in {file}; change the pattern, or pick "
            "files with --files."
        )
    return user


def read_text(
    engine: Engine, files: list[str], matcher: Matcher, options: Options, *, in_order: bool
) -> TextFiles:
    """Columns source, fault, line, each field as text, and the parts of each time."""
    whole = _is_read_whole(options)
    read_lines, path_of = partial(engine.files.read_lines, whole=whole), engine.files.path_of
    layouts, multiline = find_layouts(read_lines(files, holding='"'), path_of, matcher, options)
    if not layouts:
        return TextFiles(None, {})
    found = {field for layout in layouts.values() for field in layout.fields}
    fields = sorted(found | ({"user"} if options.user_from_filename else set()))
    times = [field for field in TIME_FIELDS if field in fields]
    pattern, encoding, users = options.time_format, options.encoding, {}
    if in_name := options.user_from_filename:
        users = {source: user_in_name(path_of(source), in_name) for source in layouts}

    def read(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        split = lines.read_fields(batches, layouts, users, fields, encoding)
        return with_times(gathered(split), times, pattern)

    schema = ", ".join(
        [
            *(f"`{name}` string" for name in ["source", "fault", "line", *fields]),
            *parts_schema(times),
        ]
    )
    plain = [path_of(source) for source in layouts if source not in multiline]
    gzipped = [file for file in plain if file.endswith(".gz")]
    parts = []
    if not in_order and 0 < len(gzipped) < task_count(engine.spark):
        # One task must unpack a whole file, but all can parse it.
        stretch = F.floor(F.monotonically_increasing_id() / _STRETCH_LINES)
        unpacked = read_lines(gzipped).withColumn("stretch", stretch)
        parts.append(spread(unpacked, "stretch"))
        plain = [file for file in plain if not file.endswith(".gz")]
    if plain:
        parts.append(read_lines(plain))
    if quoted := [path_of(source) for source in layouts if source in multiline]:
        # A record may span two splits of the file, so its lines are brought together in order.
        numbered = read_lines(quoted).withColumn("number", F.monotonically_increasing_id())
        parts.append(spread(numbered, "source").sortWithinPartitions("source", "block", "number"))
    rows = (each_partition(part.select("source", "line"), read, schema) for part in parts)
    return TextFiles(union_of(rows), layouts)


def line_hashes(engine: Engine, files: list[str], options: Options) -> DataFrame:
    """Columns source and hash, for each line."""
    text = engine.files.read_lines(files, whole=_is_read_whole(options))
    return text.select("source", F.xxhash64("line").alias("hash"))


def _is_read_whole(options: Options) -> bool:
    """Line ends are found as single bytes, which in UTF-16 and UTF-32 they are not."""
    return codecs.lookup(options.encoding).name.startswith(("utf-16", "utf-32"))
