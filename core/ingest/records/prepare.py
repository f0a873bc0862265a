"""From an input to records that are each either fit for their table or rejected with a reason."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.engine.sizing import sized_for
from habitus.ingest.options import PLACES_PREFIX, Options
from habitus.ingest.read.fields import FIELDS, PLACE_FIELDS, Matcher
from habitus.ingest.read.reader import Input, read_input
from habitus.ingest.records import hosts, kinds, places
from habitus.ingest.time import evidence
from habitus.ingest.time.clocks import with_instants
from habitus.model.errors import NoInputError
from habitus.model.inputs import INPUTS
from habitus.pipeline.context import Context

log = logging.getLogger("habitus")

_LISTED_FILES = 3
# So few rows are cached sooner than their checks are planned again for each pass.
_ROWS_KEPT_CHECKED = 100_000


@dataclass(frozen=True)
class Prepared:
    """`rows` has the table's columns, and source, raw, reason and the counted flags.

    `raw` is a struct of the mapped fields, which `as_rejects` writes as JSON for the few rows that
    need it. With `in_order`, `position` rises through each file.
    """

    rows: DataFrame
    key: list[Column]
    read: Input

    def as_rejects(self, which: Column) -> DataFrame:
        """Columns source, raw and reason, of the records that have a reason and fit `which`."""
        unfit = self.rows.where(F.col("reason").isNotNull() & which)
        return unfit.select("source", F.to_json("raw").alias("raw"), "reason")


def prepare(
    engine: Engine,
    kind: str,
    source: Sequence[str] | DataFrame,
    options: Options,
    context: Context,
    *,
    in_order: bool = False,
) -> Prepared:
    log.info("Reading the input")
    read = read_input(engine, source, _matcher(kind, options), options, in_order=in_order)
    if read.columns.get("offset") == "utc_offset_s" and "offset" not in options.unit:
        options = options.model_copy(update={"unit": options.unit | {"offset": "seconds"}})
    rows = read.rows.withColumn(
        "position", F.monotonically_increasing_id() if in_order else F.lit(0)
    )
    rows = _with_raw(context.cache(rows) if read.costly else rows, kind)
    if "exit_time" in rows.columns:
        rows = kinds.with_exits(rows)
    rows = places.with_coordinates(rows)
    given = F.coalesce("lat", "lon").isNotNull() if "lat" in rows.columns else F.lit(False)
    rows = rows.withColumn("bad_coordinates", F.col("north").isNull() & given)
    if options.places:
        rows = places.with_places(rows, places.read_places(engine, kind, read, options, context))
    if "offset" in rows.columns:
        rows = rows.withColumn("offset_s", evidence.stated_offset_s(options))

    found = evidence.gather(rows, read.path_of, options)
    if not found.records:
        label = "The DataFrame" if isinstance(source, DataFrame) else ", ".join(source)
        raise NoInputError(f"{label} has a header but no rows; give an input with rows.")
    _note_files(read, found, context)
    total = sum(found.records.values())
    context.held.enter_context(sized_for(engine.spark, total))

    log.info("Checking %s rows", f"{total:,}")
    records = kinds.KINDS[kind](with_instants(rows, found, options, context), options, context)
    reason = F.coalesce("fault", *(F.when(fits, text) for text, fits in records.checks.items()))
    renamed = {"time": F.timestamp_micros("time_us"), "lat": F.col("north"), "lon": F.col("east")}
    flags = {
        "is_exit": F.col("is_exit").isNotNull() if "is_exit" in rows.columns else F.lit(False),
        "unlisted": F.col("place").isNull() if options.places else F.lit(False),
    }
    final = records.rows.select(
        *(renamed.get(name, F.col(name)).alias(name) for name in INPUTS[kind].names),
        *(flag.alias(name) for name, flag in flags.items()),
        "bad_coordinates",
        "source",
        "position",
        "raw",
        # No engine pushes a filter through this, which would copy every parse into every check.
        F.when(F.rand() >= 0, reason).alias("reason"),
    )
    return Prepared(
        context.cache(final) if total <= _ROWS_KEPT_CHECKED else final, records.key, read
    )


def _matcher(kind: str, options: Options) -> Matcher:
    return Matcher(
        kind,
        {field: name for field, name in options.map.items() if not field.startswith(PLACES_PREFIX)},
        given=frozenset(["user"] if options.user_from_filename else []),
        optional=frozenset(PLACE_FIELDS if options.places else []),
    )


def _with_raw(rows: DataFrame, kind: str) -> DataFrame:
    """Add what `rejects` would keep of each row: its mapped fields, and no others."""
    kept = {field: F.col(field) for field in (*FIELDS, "line") if field in rows.columns}
    if kind == "usage":
        # In a row that did not split properly, any part of a URL can be in any field.
        garbled = F.col("fault").isNotNull()
        user = F.when(garbled, hosts.host_of(F.col("user"))).otherwise(F.col("user"))
        kept |= {"host": hosts.host_of(F.col("host"))} if "host" in kept else {}
        kept = {name: F.when(~garbled, value) for name, value in kept.items()} | {"user": user}
    rows = rows.withColumn("raw", F.struct(*(value.alias(name) for name, value in kept.items())))
    return rows.withColumn("host", hosts.host_of(F.col("host"))) if "host" in kept else rows


def _note_files(read: Input, found: evidence.Evidence, context: Context) -> None:
    empty = [file for file in read.files if file not in found.records]
    for what, files in ("Not read", read.left_out), ("No rows in", empty):
        if files:
            more = f" and {len(files) - _LISTED_FILES:,} more" if files[_LISTED_FILES:] else ""
            context.private_notes.append(f"{what}: {', '.join(files[:_LISTED_FILES])}{more}.")
