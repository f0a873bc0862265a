"""Works out how incoming rows change an input table: each is new, a correction or a duplicate."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of, within
from habitus.engine.delta.store import APPEND, OVERWRITE, replacing
from habitus.engine.frames import conform, each_partition, with_columns
from habitus.engine.sizing import sized_for, task_count
from habitus.lake.lake import Lake
from habitus.lake.staging import Change
from habitus.model.schema import Table
from habitus.model.span import Span
from habitus.model.units import DAY_US, midnight_us
from habitus.pipeline.context import Context
from habitus.udfs.ingest import duplicate_keys

# What a field is when neither the new row nor the stored one gives it.
_DEFAULTS = {"cohort": "all"}
# Columns in which null is a value, so it is not filled from the stored row. A null `parts` means
# that the count comes from a single input row.
_NEVER_LACKING = ("parts",)


@dataclass(frozen=True)
class Batch:
    """At most `size` rows for `table`, with instants from `first_us` to `last_us`.

    The extra column `records` says how many input records each row stands for. Rows with equal
    `key` are versions of the same row, and only one is stored.
    """

    table: Table
    rows: DataFrame
    key: list[Column]
    size: int
    first_us: int
    last_us: int


@dataclass(frozen=True)
class Merged:
    """The change to a table, if there is one, and the counts for the summary.

    `kept` counts the input records that are new, `corrected` those that change a stored row, and
    `removed` the stored rows that `--replace` deletes. `kept` is None where it equals the number of
    rows in the change, which is known once they are written.
    """

    change: Change | None = None
    kept: int | None = 0
    corrected: int = 0
    removed: int = 0


def merge(lake: Lake, batch: Batch, swap: Span, context: Context) -> Merged:
    """The change that deletes the stored rows on the dates of `swap` and adds the batch.

    Only stored rows in the batch's time range can share a key with it, so Delta's statistics limit
    reading to that range. The range is rewritten only if a stored row is corrected or deleted;
    otherwise the new rows are appended.
    """
    table, (first_us, last_us) = batch.table, _time_range(batch, swap)
    rows, overlap, exists = batch.rows.withColumn("stored", F.lit(False)), 0, lake.has(table.name)
    if exists:
        first, last = (F.timestamp_micros(F.lit(end)) for end in (first_us, last_us))
        stored = lake.read(table.name).where(F.col("time").between(first, last))
        overlap = stored.count()
    if not overlap:
        standing = _standing(rows, batch, context)
        change = Change(_as_table(standing, table), APPEND if exists else OVERWRITE)
        summed = "parts" in table.names
        return Merged(
            change, standing.agg(F.sum("records")).collect()[0][0] or 0 if summed else None
        )

    context.held.enter_context(sized_for(lake.spark, batch.size + overlap))
    staying = stored.where(~within(swap)) if swap else stored
    rows = rows.unionByName(staying.withColumns({"records": F.lit(0), "stored": F.lit(True)}))
    standing, is_new = _standing(rows, batch, context), ~F.col("known")
    kept, corrected = (
        total or 0
        for total in standing.agg(
            *(F.sum(F.when(which, F.col("records"))) for which in (is_new, F.col("corrects")))
        ).collect()[0]
    )
    removed = stored.where(within(swap)).count() if swap else 0
    if corrected or removed:
        change = Change(_as_table(standing, table), replacing(first_us, last_us))
        return Merged(change, kept, corrected, removed)
    return Merged(Change(_as_table(standing.where(is_new), table), APPEND) if kept else None, kept)


def _as_table(rows: DataFrame, table: Table) -> DataFrame:
    defaults = {
        name: F.coalesce(name, F.lit(value))
        for name, value in _DEFAULTS.items()
        if name in table.names
    }
    return conform(with_columns(rows, defaults), table)


def _time_range(batch: Batch, swap: Span) -> tuple[int, int]:
    """The first and last instant of the stored rows that the batch or the swap can affect."""
    if not (swap.since and swap.until):
        return batch.first_us, batch.last_us
    # A local date lies within a day of the same date in UTC.
    return (
        min(batch.first_us, midnight_us(swap.since) - DAY_US),
        max(batch.last_us, midnight_us(swap.until) + 2 * DAY_US),
    )


def _standing(rows: DataFrame, batch: Batch, context: Context) -> DataFrame:
    """The one row to keep for each key, with the flags `known` and `corrects`.

    `known` says that the key was already stored, and `corrects` that its stored row changes. Few
    keys repeat, so only the keys' hashes are shuffled to find the repeats, and only the rows of
    repeated keys are sorted.
    """
    digest = hash_of(*batch.key)
    buckets = each_partition(
        rows.select(digest.alias("digest")),
        duplicate_keys.scatter,
        "bucket int, hashes binary",
        buckets=task_count(rows.sparkSession),
    )
    by_bucket = context.by_key(buckets, "bucket")
    repeated = context.cache(by_bucket.each(duplicate_keys.repeated, "digest bigint"))
    flags = {"known": F.col("stored"), "corrects": F.lit(False)}
    if not repeated.count():
        return rows.withColumns(flags)
    rows = rows.withColumn("digest", digest)
    alone = rows.join(repeated, "digest", "left_anti").withColumns(flags)
    contested = _resolved(rows.join(repeated, "digest", "left_semi"), batch)
    return alone.unionByName(contested).drop("digest")


def _resolved(rows: DataFrame, batch: Batch) -> DataFrame:
    """Pick one row for each repeated key, and fill its null fields from the stored row, if any.

    A new row beats the stored one. Among new rows the greatest wins, comparing column by column, so
    that the choice does not depend on row order.
    """
    names = batch.table.names
    key = batch.key
    if "direction" in names:
        # An exit and an entry at one instant are two visits. A row with no direction counts as a
        # version of the entry, or of the exit if there is no entry.
        either = F.coalesce("direction", F.min("direction").over(Window.partitionBy(*key)))
        rows, key = rows.withColumn("either", either), [*key, F.col("either")]
    new_first = Window.partitionBy(*key).orderBy(
        "stored", *map(F.desc_nulls_last, [*names, "records"])
    )
    whole = new_first.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    last_row = F.last(F.struct("stored", *names)).over(whole)
    ranked = rows.withColumns({"rank": F.row_number().over(new_first), "last": last_row})
    known = F.col("last.stored")

    def merged(name: str) -> Column:
        own = F.col(name)
        return (
            own if name in _NEVER_LACKING else F.coalesce(own, F.when(known, F.col(f"last.{name}")))
        )

    compared = (name for name in names if name not in _NEVER_LACKING)
    differs = reduce(or_, (~merged(name).eqNullSafe(F.col(f"last.{name}")) for name in compared))
    return ranked.where(F.col("rank") == 1).select(
        *(merged(name).alias(name) for name in names),
        "records",
        "stored",
        "digest",
        known.alias("known"),
        (known & differs).alias("corrects"),
    )
