"""Reads and checks an input, so that each record is fit (valid), rejected or left out."""

import json
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.engine.frames import each_batch
from habitus.engine.sizing import sized_for
from habitus.ingest import raw
from habitus.ingest.options import PLACES_PREFIX, Options
from habitus.ingest.read import doubts
from habitus.ingest.read.fields import PLACE_FIELDS
from habitus.ingest.read.matching import Matcher
from habitus.ingest.read.reader import Given, Input, read_input
from habitus.ingest.records import hosts, kinds, users
from habitus.ingest.records.places import with_places
from habitus.ingest.schemas import shows, written
from habitus.ingest.time import evidence
from habitus.ingest.time.clocks import with_instants
from habitus.model.errors import HabitusError
from habitus.model.inputs import INPUTS, USERS
from habitus.model.reasons import LEFT_OUT_WHEN_READ, STATED_MISSING
from habitus.model.schema import Table
from habitus.model.wording import counted
from habitus.pipeline.context import Context
from habitus.udfs.ingest.people import USER_FIELDS
from habitus.udfs.ingest.signs import Sign

log = logging.getLogger("habitus")

_LISTED_FILES = 3
# Up to this many rows, caching the checked rows is faster than planning the checks for each pass.
_ROWS_KEPT_CHECKED = 100_000


@dataclass(frozen=True)
class Prepared:
    """An input's records after checking, ready to be counted and merged.

    `rows` has the table's columns; `source`, `position`, `raw`, `reason` and `left_out`; and the
    flags `is_exit`, `bad_coordinates` and `unlisted`. `raw` is the struct of `ingest.raw`.

    A record with `left_out` is only counted. Any other is rejected if it has a `reason`, and is fit
    if it has none. `key` identifies a row of the table.
    """

    rows: DataFrame
    key: list[Column]
    read: Input
    # The options, with `rows` filled in where the input's format implies it.
    options: Options
    # The table whose columns the rows have.
    table: Table

    def as_rejects(self, which: Column, limit: int | None = None) -> DataFrame:
        """The source, raw and reason, as in `rejects`, of rejected records that match `which`."""
        unfit = self.rows.where(F.col("reason").isNotNull() & F.col("left_out").isNull() & which)
        unfit = unfit if limit is None else unfit.limit(limit)
        paths = [source.path for source in self.read.sources]
        return each_batch(
            unfit.select("source", "raw", "reason"),
            _as_text,
            "source string, raw string, reason string",
            paths,
            # With pseudonyms keep only the user fields: an id in another would be stored in clear.
            USER_FIELDS if self.options.key else raw.COLUMNS,
        )


def _as_text(unfit: pa.RecordBatch, paths: Sequence[str], kept: Sequence[str]) -> pa.RecordBatch:
    fields = (raw.as_texts({name: row[name] for name in kept}) for row in unfit["raw"].to_pylist())
    return pa.record_batch(
        {
            "source": [paths[number] for number in unfit["source"].to_pylist()],
            "raw": [json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in fields],
            "reason": unfit["reason"],
        }
    )


def prepare(
    engine: Engine,
    kind: str,
    given: Given,
    options: Options,
    context: Context,
    *,
    in_order: bool = False,
) -> Prepared:
    """Read an input and check each record. With `in_order`, `position` rises through each file."""
    log.info("Reading the input")
    matcher = matcher_for(kind, options)
    with _hiding_ids_in_paths(options):
        read = read_input(engine, given, matcher, options, context, in_order=in_order)
    census = read.census
    doubts.refuse_doubtful_values(census)
    context.notes.extend(doubts.remarks(census))
    _note_files(read, options, context)
    implied_rows = next(filter(None, (source.format.rows for source in read.sources)), None)
    if kind == "visits" and not options.rows:
        options = options.model_copy(update={"rows": implied_rows})
    context.held.enter_context(sized_for(engine.spark, census.records))

    log.info("Checking %s", counted(census.records, "row"))
    if kind == USERS.name:
        users.require_known_header(read, matcher, options)
        records, table = users.user_records(census.rows, read)
    else:
        records, table = _events(engine, kind, read, options, context), INPUTS[kind]
    final = _judged(records, table)
    is_small = census.records <= _ROWS_KEPT_CHECKED
    return Prepared(context.cache(final) if is_small else final, records.key, read, options, table)


@contextmanager
def _hiding_ids_in_paths(options: Options) -> Iterator[None]:
    """Remove user ids from the paths in error messages, when ids are to be pseudonyms.

    An error can name a file before its path is replaced by a label, and with `--user-from-filename`
    that path holds an id.
    """
    try:
        yield
    except HabitusError as refusal:
        if options.key and (pattern := options.user_from_filename) and pattern not in str(refusal):
            paths = re.compile(r"\S*/\S*")
            refusal.args = (paths.sub(lambda path: _without_id(path[0], pattern), str(refusal)),)
        raise


def _without_id(path: str, pattern: str) -> str:
    folder, _, name = ("", "", path) if "/" in pattern else path.rpartition("/")
    return f"{folder}{'/' * bool(folder)}{re.sub(pattern, '…', name)}"


def _events(
    engine: Engine, kind: str, read: Input, options: Options, context: Context
) -> kinds.Records:
    """The records of visits, encounters or usage, with places joined and times resolved."""
    census = read.census
    rows, fields, is_located = census.rows, set(read.fields), bool(census.count(Sign.LOCATED))
    if options.places:
        rows, listed = with_places(engine, kind, read, options, context)
        fields |= listed
        is_located = is_located or ("lat" in listed and not rows.dropna(subset="north").isEmpty())
    found = evidence.gather(census, options, is_located=is_located)
    rows = _with_raw(with_instants(rows, fields, found, options, context), kind, fields)
    is_typed = "activity" in fields - read.fields or not census.count(Sign.UNTYPED)
    fields -= {"category"} if kind == "visits" and is_typed else set()
    return kinds.KINDS[kind](rows, fields, options, context)


def _judged(records: kinds.Records, table: Table) -> DataFrame:
    """The columns of `Prepared.rows`.

    `reason` is the fault found in reading, or else the first check that the record fails.
    """
    reason = F.coalesce("fault", *(F.when(fits, text) for text, fits in records.checks.items()))
    left_out = F.when(F.col("fault").isin(*LEFT_OUT_WHEN_READ), F.col("fault")).when(
        shows(Sign.STATED_MISSING_NEED) & records.lacks_a_need, STATED_MISSING
    )
    renamed = {"time": F.timestamp_micros("time_us"), "lat": F.col("north"), "lon": F.col("east")}
    names = dict.fromkeys(
        [*table.names, "time", "utc_offset_s", "direction", "source", "position", "raw"]
    )
    return records.rows.select(
        *(renamed.get(name, F.col(name)).alias(name) for name in names),
        shows(Sign.EXIT).alias("is_exit"),
        shows(Sign.BAD_COORDINATES).alias("bad_coordinates"),
        F.coalesce("unlisted", F.lit(False)).alias("unlisted"),
        reason.alias("reason"),
        left_out.alias("left_out"),
    )


def matcher_for(kind: str, options: Options) -> Matcher:
    return Matcher(
        kind,
        {field: name for field, name in options.map.items() if not field.startswith(PLACES_PREFIX)},
        given=frozenset([options.user_field] if options.user or options.user_from_filename else []),
        optional=frozenset(PLACE_FIELDS if options.places else []),
        kept_by=tuple(options.keep),
        has_directions=options.has_directions,
        reserved=users.RESERVED,
    )


def _with_raw(rows: DataFrame, kind: str, fields: Collection[str]) -> DataFrame:
    """Add what `rejects` would keep of each row: its mapped fields, and no others."""
    if kind != "usage":
        return rows.withColumn("raw", raw.as_struct())
    # In a row that did not split properly, any part of a URL can be in any field.
    garbled = F.col("fault").isNotNull()
    host = hosts.host_of(F.col("host")) if "host" in fields else F.col("host")
    filled = set(written([*fields, "lat"]).names).intersection(raw.COLUMNS)
    kept = {name: F.when(~garbled, host if name == "host" else F.col(name)) for name in filled}
    kept["user"] = F.when(garbled, hosts.host_of(F.col("user"))).otherwise(F.col("user"))
    return rows.withColumns({"raw": raw.as_struct(kept), "host": host})


def _note_files(read: Input, options: Options, context: Context) -> None:
    for what, files in ("Not read", read.not_read), ("No rows in", read.without_rows):
        if files:
            more = f" and {len(files) - _LISTED_FILES:,} more" if files[_LISTED_FILES:] else ""
            context.private_notes.append(f"{what}: {', '.join(files[:_LISTED_FILES])}{more}.")
    if user := read.guessed_user(options):
        context.private_notes.append(
            f"The file names no user, so its rows are those of {user}; --user NAME gives another."
        )
