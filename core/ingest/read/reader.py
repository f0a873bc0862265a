"""One reader for every kind of input and every format: paths or a DataFrame in, fields out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from habitus.engine.base import SOURCE, Engine
from habitus.engine.columns import quoted
from habitus.engine.frames import union_of
from habitus.ingest.options import Options
from habitus.ingest.read.fields import Matcher
from habitus.ingest.read.sources import find_sources
from habitus.ingest.read.text import line_hashes, read_text
from habitus.ingest.read.typed import named, read_typed
from habitus.ingest.time.written import as_written
from habitus.model.errors import NoInputError

_HASHED = T.StringType | T.BinaryType | T.BooleanType | T.DateType | T.TimestampType


@dataclass
class Input:
    """Rows with their source, fault and line, each field's text, and its value as written."""

    rows: DataFrame
    # The column that each field was found in; the first file's, where files differ.
    columns: dict[str, str]
    # Whether reading costs enough that the rows should be kept between passes.
    costly: bool
    # From a row's source to its path.
    path_of: Callable[[str], str]
    # Gives columns source and hash, with a hash of each row or line that no option changes.
    hashes: Callable[[], DataFrame]
    files: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def read_input(
    engine: Engine,
    source: Sequence[str] | DataFrame,
    matcher: Matcher,
    options: Options,
    *,
    in_order: bool = False,
) -> Input:
    """With `in_order`, a file's rows stay in its order, even where that leaves cores idle."""
    path_of = engine.files.path_of
    if isinstance(source, DataFrame):
        table = named(source, "DataFrame")
        rows, columns = read_typed(table, "the DataFrame", path_of, matcher, options)
        return Input(as_written(rows, options), columns, True, path_of, partial(_hashes, table))

    sources = find_sources(engine.files, source, options.files)
    delta = {path: named(engine.read_delta(path), path) for path in sources.delta}
    tables = delta | {
        root: engine.files.read_parquet(root, files, partial(_needed_columns, matcher, root))
        for root, files in sources.parquet.items()
    }
    parts = [read_typed(table, label, path_of, matcher, options) for label, table in tables.items()]
    costly = any(
        dict(table.dtypes)[columns["time"]] == "string"
        for table, (_, columns) in zip(tables.values(), parts, strict=True)
    )
    untyped_sources = []
    if sources.text:
        text = read_text(engine, sources.text, matcher, options, in_order=in_order)
        if text.rows is not None:
            layouts = reversed(text.layouts.values())
            found = {f: each.columns[at] for each in layouts for f, at in each.fields.items()}
            parts.append((text.rows, found))
            untyped_sources = [
                file for file, each in text.layouts.items() if "activity" not in each.fields
            ]
            costly = True
    if not parts:
        raise NoInputError(f"{', '.join(source)} is empty; give a file with rows.")
    if any("activity" in columns for _, columns in parts):
        parts = [
            (_marked_untyped(rows, columns, untyped_sources), columns) for rows, columns in parts
        ]

    def hashes() -> DataFrame:
        whole = [engine.files.read_parquet(*each, list) for each in sources.parquet.items()]
        lines = [line_hashes(engine, sources.text, options)] if sources.text else []
        return union_of([*map(_hashes, [*delta.values(), *whole]), *lines])

    return Input(
        union_of(as_written(rows, options) for rows, _ in parts),
        {field: column for _, columns in reversed(parts) for field, column in columns.items()},
        costly,
        path_of,
        hashes,
        sources.text,
        sources.left_out,
    )


def _needed_columns(matcher: Matcher, label: str, columns: list[str]) -> list[str]:
    """The columns that are some field. One that `--map` gives by number needs those before it."""
    positions = matcher.match(columns, label).values()
    numbered = any(name.isdecimal() for name in matcher.mapped.values())
    return columns if numbered else [columns[at] for at in sorted(set(positions))]


def _marked_untyped(rows: DataFrame, columns: dict[str, str], sources: list[str]) -> DataFrame:
    """Add `untyped` where only some inputs have an activity column: the rest need the taxonomy."""
    if "activity" not in columns:
        return rows.withColumn("untyped", F.lit(True))
    return rows.withColumn("untyped", F.col("source").isin(sources)) if sources else rows


def _hashes(table: DataFrame) -> DataFrame:
    """Of the columns whose hashes are the same on both engines."""

    def comparable(column: T.StructField) -> Column | None:
        value, kind = quoted(column.name), column.dataType
        if isinstance(kind, T.NumericType):
            return value.cast("bigint" if isinstance(kind, T.IntegralType) else "double")
        return value if isinstance(kind, _HASHED | T.TimestampNTZType) else None

    values = (comparable(column) for column in table.schema if column.name != SOURCE)
    hashed = F.xxhash64(F.lit(0), *(value for value in values if value is not None))
    return table.select(quoted(SOURCE).alias("source"), hashed.alias("hash"))
