"""One reader for every kind of input and every format: paths or a table in, WRITTEN records out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.engine.frames import union_of
from habitus.ingest.options import Options
from habitus.ingest.read import frames
from habitus.ingest.read.census import NO_SIGN, Census
from habitus.ingest.read.decoding import Decoder
from habitus.ingest.read.formats.base import Lines
from habitus.ingest.read.formats.delimited import Delimited
from habitus.ingest.read.formats.objects import Objects
from habitus.ingest.read.matching import Matcher
from habitus.ingest.read.sources import Found, Source, attributes_of, find_sources
from habitus.ingest.read.tasks import read_files
from habitus.ingest.read.users import with_users
from habitus.model.errors import HabitusError, NoInputError
from habitus.pipeline.context import Context
from habitus.udfs.ingest.numbers import Decimals
from habitus.udfs.ingest.signs import Sign

# Paths, or a table of Spark, pandas, polars or Arrow.
Given = Sequence[str] | Any
# Takes the decoder and the number of a source that is not a file, and returns its records.
ReadTable = Callable[[Decoder, int], DataFrame]


@dataclass(frozen=True)
class Input:
    """An input after reading: its records and their counts, and the paths that gave no rows."""

    census: Census
    # The fields that any source has.
    fields: frozenset[str]
    not_read: list[str]
    without_rows: list[str]

    @property
    def sources(self) -> Sequence[Source]:
        return self.census.sources

    @property
    def columns(self) -> dict[str, str]:
        """The column that each field was found in; the first file's, where files differ."""
        return {
            field: "+".join(source.columns[at] for at in positions)
            for source in reversed(self.sources)
            for field, positions in (
                *source.match.fields.items(),
                *((name, [at]) for name, at in source.match.attributes.items()),
            )
        }

    def guessed_user(self, options: Options) -> str | None:
        """The user id taken from a personal export's file name, if no column or option gave one."""
        named = (options.as_stored(source.user) for source in self.sources if source.user)
        return None if options.user or options.user_from_filename else next(named, None)


def read_input(
    engine: Engine,
    given: Given,
    matcher: Matcher,
    options: Options,
    context: Context,
    *,
    in_order: bool = False,
) -> Input:
    """Read paths or a table into records. `in_order` adds `position`, which rises through a file.

    Each source is read as its first rows suggest. The input is read again if later rows show that
    this was wrong: see `_revised`.
    """
    # Caching loses the rows' order, and a table in memory is decoded on the driver.
    is_cached = not in_order and (isinstance(given, DataFrame) or not frames.is_table(given))
    label = "The table" if frames.is_table(given) else ", ".join(given)
    found, tables = _sources(engine, given, matcher, options)
    if not found.sources:
        not_read = f", and {found.not_read[0]} is not read" if found.not_read else ""
        raise NoInputError(f"{label} is empty{not_read}; give a file with rows.")
    revised, sources = with_users(found.sources, options), list[Source]()
    if key := options.key:
        revised = [replace(source, path=key.file_label(source.path)) for source in revised]
        found.not_read, found.blank = (
            [*map(key.file_label, each)] for each in (found.not_read, found.blank)
        )
        label = "The input"
    while revised != sources:
        sources = revised
        fields = frozenset(field for source in sources for field in source.match.fields)
        fields |= {options.user_field} if any(source.user for source in sources) else set()
        fields |= {"attributes"} if attributes_of(sources) else set()
        decoder = Decoder(dict(enumerate(sources)), options, fields)
        parts = [
            *read_files(engine, decoder),
            *(read(decoder, at) for at, read in tables.items()),
        ]
        if is_cached:
            parts = [engine.cache_briefly(part, context.held) for part in parts]
        decoded = union_of(parts)
        if in_order:
            decoded = decoded.withColumn("position", F.monotonically_increasing_id())
        census = Census.take(decoded if is_cached else context.cache(decoded), sources)
        revised = _revised(census, matcher)
    with_user = replace(matcher, given=matcher.given | {options.user_field})
    for source in sources:
        if isinstance(source.format, Objects):  # Only now are all their keys known.
            (with_user if source.user else matcher).match(source.columns, source.path)
    if not census.records:
        raise NoInputError(f"{label} has a header but no rows; give an input with rows.")
    with_rows = census.sources_with(NO_SIGN)
    empty = [source.path for at, source in enumerate(sources) if at not in with_rows]
    return Input(census, fields, found.not_read, found.blank + empty)


def _sources(
    engine: Engine, given: Given, matcher: Matcher, options: Options
) -> tuple[Found, dict[int, ReadTable]]:
    """The sources and, by source number, a function to read each one that is not a file."""
    if isinstance(given, DataFrame):
        found, by_label = Found(), {"the DataFrame": given}
    elif frames.is_table(given):
        source, table = frames.in_memory(given, matcher)
        return Found([source]), {0: partial(frames.read_in_memory, engine.spark, table=table)}
    else:
        found = find_sources(engine, given, matcher, options)
        by_label = {path: engine.read_delta(path) for path in found.delta_tables}
    tables: dict[int, ReadTable] = {}
    for label, frame in by_label.items():
        tables[len(found.sources)] = partial(frames.read_frame, frame=frame)
        found.sources.append(frames.source_of_frame(frame, label, matcher))
    return found, tables


def _revised(census: Census, matcher: Matcher) -> list[Source]:
    """The sources, corrected by what reading all their rows showed.

    A file may turn out to have a quoted field across two parts, JSON keys that its first records
    lack, or decimal commas. Raises the error that stopped a reading task, if any did.
    """
    sources = list(census.sources)
    for at, notice in census.notices:
        source, form = sources[at], sources[at].format
        if notice.refusal:
            hides_path = source.file and not source.path.startswith(source.file.path)
            real_path = source.file.path if source.file and hides_path else source.path
            raise HabitusError(notice.refusal.replace(real_path, source.path))
        if notice.is_cut and isinstance(form, Lines):
            sources[at] = replace(source, format=replace(form, can_be_split=False))
        if late := sorted(set(notice.late_keys) - set(form.columns)):
            form = replace(form, columns=(*form.columns, *late))
            sources[at] = replace(source, format=form, match=matcher.find(form.columns))
    # A program that pads 1.2 to 1.200 would write 45 as 45.000. So in a file with both 1.200 and
    # 45, the point may separate thousands.
    uneven = census.sources_with(Sign.PADDED_DECIMALS) & census.sources_with(Sign.WHOLE_NUMBER)
    showing = [*map(census.sources_with, (Sign.DECIMAL_COMMA, Sign.DECIMAL_POINT)), uneven]
    for at in census.sources_with(Sign.THOUSANDS_OR_DECIMALS):
        decimals = _decimals(sources[at], *(at in each for each in showing))
        sources[at] = replace(sources[at], decimals=decimals)
    return sources


def _decimals(source: Source, has_comma: bool, has_point: bool, is_uneven: bool) -> Decimals:
    """How to read a number such as 1.200, given the file's other numbers.

    `has_comma` means that it has one such as 45,5, and `has_point` one such as 45.5. `is_uneven`
    means that it has both trailing zeros, as in 1.200, and whole numbers, such as 45.
    """
    if has_comma != has_point:
        return Decimals.COMMA if has_comma else Decimals.POINT
    # Semicolons go with decimal commas.
    has_semicolons = isinstance(source.format, Delimited) and source.format.delimiter == ";"
    return Decimals.UNKNOWN if has_comma or is_uneven or has_semicolons else Decimals.POINT
