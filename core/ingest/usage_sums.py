"""Adds up the usage records of an ingest that have one key, however they are split over files."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of
from habitus.model.wording import counted
from habitus.pipeline.context import Context
from habitus.udfs.ingest.overlaps import OVERLAPS, overlaps

# Spark groups by sorting on these. `time` is first as it compares far faster than text.
_KEY = ("time", "user_id", "service", "scene")


def summed(records: DataFrame, sources: list[int], context: Context) -> DataFrame:
    """One row for each key that has a `fresh` record (one not ingested before), with counts added.

    `records` is the number of fresh records in the row, and `parts` lists the counts that were
    added, if there were several. Two files whose counts agree on every shared key are overlapping
    copies: a shared key is counted only from the file that comes first in `sources`.
    """
    by_file = records.groupBy(*_KEY, "source").agg(
        F.max("utc_offset_s").alias("utc_offset_s"),
        F.sum("count").alias("count"),
        F.max("cohort").alias("cohort"),
        F.collect_list("count").alias("parts"),
        F.count_if("fresh").alias("records"),
    )
    if len(sources) > 1:
        by_file = _without_copies(_numbered(by_file, sources, context), context)
        by_file = by_file.groupBy(*_KEY).agg(
            *(F.max(name).alias(name) for name in ("utc_offset_s", "cohort")),
            *(F.sum(name).alias(name) for name in ("count", "records")),
            F.flatten(F.collect_list("parts")).alias("parts"),
        )
    parts = F.when(F.size("parts") > 1, F.sort_array("parts"))
    return by_file.where(F.col("records") > 0).withColumn("parts", parts)


def _numbered(by_file: DataFrame, sources: list[int], context: Context) -> DataFrame:
    """Replace the column `source` with `file`, the position of that source in `sources`."""
    numbers = pa.table(
        {"source": pa.array(sources, pa.int32()), "file": pa.array(range(len(sources)), pa.int32())}
    )
    files = F.broadcast(by_file.sparkSession.createDataFrame(numbers))
    return context.cache(by_file.join(files, "source", "inner").drop("source"))


def _without_copies(by_file: DataFrame, context: Context) -> DataFrame:
    """Drop each row whose key is also in an earlier file that agrees on all their shared keys."""
    # Two hashes, as a collision between different keys would drop a row.
    flags = [F.col(name).isNull() for name in ("service", "scene")]
    rows = by_file.withColumns(
        {"key": hash_of(*_KEY, *flags), "check": hash_of(*flags, *reversed(_KEY))}
    )
    pairs = context.by_key(rows.select("key", "file", "count"), "key").each(overlaps, OVERLAPS)
    totals = pairs.groupBy("earlier", "file").agg(
        F.sum(F.col("shared") - F.col("agreed")).alias("differ")
    )
    copies = context.cache(totals.where(F.col("differ") == 0).drop("differ"))
    if not (count := copies.select("file").distinct().count()):
        return by_file
    context.notes.append(
        f"{counted(count, 'file agrees', 'files agree')} with another on every record that they "
        "share, so those count once."
    )
    in_earlier = rows.select("key", "check", F.col("file").alias("earlier"))
    copied = in_earlier.join(copies, "earlier", "inner").drop("earlier")
    return rows.join(copied, ["key", "check", "file"], "left_anti")
