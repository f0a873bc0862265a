"""Adds rows to an input table, so that adding them again changes nothing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pyspark.sql import Column, DataFrame, Observation, Window
from pyspark.sql import functions as F

from habitus.inputs import REJECTS
from habitus.jobs.frames import conform, empty_frame, spread, within
from habitus.lake import commits
from habitus.lake.runs import Run
from habitus.lake.store import Lake
from habitus.schema import Table
from habitus.span import Span
from habitus.units import DAY_US, midnight_us


@dataclass(frozen=True)
class Batch:
    """Rows for `table`, with instants from `first_us` to `last_us`.

    The extra column `records` says how many input records each row stands for. Rows with equal
    `key` are one; its first `owner_columns` say whose they are.
    """

    table: Table
    rows: DataFrame
    key: list[Column]
    owner_columns: int
    first_us: int
    last_us: int


@dataclass(frozen=True)
class Added:
    """Records that made new rows; stored rows that a greater one superseded, or a swap removed."""

    records: int
    superseded: int = 0
    removed: int = 0


def add_rows(lake: Lake, batch: Batch, swap: Span, run: Run) -> Added:
    """Add a batch in one commit, after removing the stored rows on the dates of `swap`.

    Only stored rows in the batch's range of time can share a key with it, so Delta's statistics
    keep the cost to that range. They are rewritten only if one of them has to change.
    """
    name, base = batch.table.name, commits.newest_version(lake.spark, lake.path(batch.table.name))
    in_range = _time_range(batch, swap)
    stored = empty_frame(lake.spark, batch.table)
    if base is not None:
        stored = lake.read_version(name, base).where(in_range)

    def write(rows: DataFrame, mode: str, **options: str) -> None:
        rows, guard = conform(rows, batch.table), commits.only_after(base)
        made = commits.commit(rows, lake.path(name), mode, run.run_id, **guard, **options)
        run.versions_written[name] = made.version

    if base is None or stored.isEmpty():
        written = Observation()
        standing = _standing(batch.rows, batch, with_stored=False)
        write(standing.observe(written, F.sum("records").alias("records")), "append")
        return Added(written.get.get("records") or 0)

    kept = stored.where(~within(swap)) if swap else stored
    rows = batch.rows.withColumn("stored", F.lit(False)).unionByName(
        kept.withColumns({"records": F.lit(0), "stored": F.lit(True)})
    )
    merged = _standing(rows, batch, with_stored=True).persist()
    try:
        is_new = ~F.col("known")
        records, superseded = merged.agg(
            F.sum(F.when(is_new, F.col("records"))), F.count_if(F.col("known") & ~F.col("stored"))
        ).collect()[0]
        removed = stored.where(within(swap)).count() if swap else 0
        if superseded or removed:
            write(merged, "overwrite", replaceWhere=in_range)
        elif records:
            write(merged.where(is_new), "append")
        else:
            run.versions_written[name] = base
    finally:
        merged.unpersist()
    return Added(records or 0, superseded, removed)


def add_rejects(lake: Lake, rejects: DataFrame | None, run: Run) -> None:
    """Add the rejected rows that the lake does not hold yet from the same source."""
    base = commits.newest_version(lake.spark, lake.path(REJECTS.name))
    rows = conform(rejects or empty_frame(lake.spark, REJECTS), REJECTS)
    if base is not None:
        run.versions_written[REJECTS.name] = base
        if rejects is None:
            return
        rows = rows.exceptAll(lake.read_version(REJECTS.name, base))
        if rows.isEmpty():
            return
    made = commits.commit(
        rows, lake.path(REJECTS.name), "append", run.run_id, **commits.only_after(base)
    )
    run.versions_written[REJECTS.name] = made.version


def _time_range(batch: Batch, swap: Span) -> str:
    first_us, last_us = batch.first_us, batch.last_us
    if swap.since and swap.until:  # A local date lies within a day of the same date in UTC.
        first_us = min(first_us, midnight_us(swap.since) - DAY_US)
        last_us = max(last_us, midnight_us(swap.until) + 2 * DAY_US)
    first, last = (
        (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=instant)).isoformat()
        for instant in (first_us, last_us)
    )
    return f"time >= TIMESTAMP '{first}' AND time <= TIMESTAMP '{last}'"


def _standing(rows: DataFrame, batch: Batch, *, with_stored: bool) -> DataFrame:
    """Of the rows with one key, the greatest in its remaining fields; null is least."""
    key = [f"key_{position}" for position in range(len(batch.key))]
    keyed = spread(
        rows.withColumns(dict(zip(key, batch.key, strict=True))), *key[: batch.owner_columns]
    )
    same_key = Window.partitionBy(*key)
    ranked = [*batch.table.names, *(["stored"] if with_stored else []), "records"]
    greatest_first = same_key.orderBy(*map(F.desc_nulls_last, ranked))
    if with_stored:
        whole = greatest_first.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
        keyed = keyed.withColumn("known", F.max("stored").over(whole))
    return keyed.withColumn("rank", F.row_number().over(greatest_first)).where(F.col("rank") == 1)
