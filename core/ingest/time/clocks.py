"""Tells the rules of the local clock what each row says of its time and its zone.

A row's local clock comes from the first of: its offset column, `--timezone`, an offset written
with its time, and its coordinates.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import nearest_whole, settled
from habitus.engine.frames import each_batch
from habitus.ingest.options import Options
from habitus.ingest.time.evidence import Evidence
from habitus.model.units import SECOND_US
from habitus.model.wording import counted
from habitus.native.ingest import DATE_ONLY, DATE_TIME
from habitus.pipeline.context import Context
from habitus.udfs.ingest.timestamps import zones_at

# Zones are looked up once for each square of about 100 m.
_CELL = ("cell_north", "cell_east")


def _zone_by_coordinates(rows: DataFrame, context: Context) -> DataFrame:
    """Add `zone`. A row with no coordinates takes that of its place, its user or most rows."""
    cells = {
        cell: nearest_whole(F.col(axis) * 1000).cast("int")
        for cell, axis in zip(_CELL, ("north", "east"), strict=True)
    }
    rows = rows.withColumns(cells)
    counts = rows.dropna(subset=list(_CELL)).groupBy(*_CELL).count()
    zones = context.cache(
        each_batch(counts, zones_at, "cell_north int, cell_east int, count bigint, zone string")
    )
    totals = zones.dropna().groupBy("zone").agg(F.sum("count").alias("count"))
    names = [row.zone for row in totals.orderBy(F.desc("count"), "zone").collect()]
    others = f" and {counted(len(names) - 1, 'other zone')}" if names[1:] else ""
    context.notes.append(f"Local time comes from the coordinates: {names[0]}{others}.")
    if len(names) == 1:
        return rows.withColumn("zone", F.lit(names[0]))
    rows = rows.join(zones.drop("count"), list(_CELL), "left")
    located = rows.where(F.col("zone").isNotNull())
    lost = rows.where(F.col("zone").isNull())
    for key in [name for name in ("location", "user", "user_a") if name in rows.columns]:
        usual = (
            located.join(lost, key, "left_semi")
            .groupBy(key)
            .agg(F.mode("zone", True).alias(f"zone_of_{key}"))
        )
        rows = rows.join(context.cache(usual), key, "left").withColumn(
            "zone", F.coalesce("zone", f"zone_of_{key}")
        )
    return rows.withColumn("zone", F.coalesce("zone", F.lit(names[0])))


def with_instants(
    rows: DataFrame, evidence: Evidence, options: Options, context: Context
) -> DataFrame:
    """Add `<field>_us` for each time field, and `utc_offset_s`; null where they cannot be known."""
    # A time that follows another is settled after it.
    times = [field for field in ("entry", "time", "end") if f"{field}_form" in rows.columns]

    def clock_us(field: str) -> Column:
        dated = F.col(f"{field}_form").isin(DATE_TIME, DATE_ONLY)
        return F.when(dated, F.col(f"{field}_{evidence.reading}"))

    def written_s(field: str) -> Column:
        return F.coalesce(f"{field}_offset", F.lit(0 if options.clock == "utc" else None))

    if evidence.is_settled and times == ["time"]:
        time_us = clock_us("time") - written_s("time").cast("bigint") * SECOND_US
        return rows.withColumns({"time_us": time_us, "utc_offset_s": F.col("offset_s")})

    rows = _with_zone_and_offset(rows, evidence, options, context)
    for field, earlier in zip(times, [None, *times], strict=False):
        not_before_us = F.col(f"{earlier}_us") if earlier else None
        found = settled(
            clock_us(field), written_s(field), F.col("stated_s"), F.col("zone"), not_before_us
        )
        rows = rows.withColumn(f"{field}_settled", found).withColumn(
            f"{field}_us", F.col(f"{field}_settled.instant_us").cast("bigint")
        )
    offset_s = F.when(~F.col("lacks_offset"), F.col("time_settled.offset_s").cast("int"))
    return rows.withColumn("utc_offset_s", offset_s)


def _with_zone_and_offset(
    rows: DataFrame, evidence: Evidence, options: Options, context: Context
) -> DataFrame:
    """Add `zone`; `stated_s`, the offset that outranks it; and whether the row `lacks_offset`."""
    if evidence.needs_coordinates:
        rows = _zone_by_coordinates(rows, context)
    else:
        rows = rows.withColumn("zone", F.lit(options.timezone).cast("string"))
    zone, written_s = F.col("zone"), F.col("time_offset")
    # +00:00 is a local offset only where other offsets stand beside it, and no zone is known.
    zero_is_local = F.col("source").isin(evidence.local_sources) & zone.isNull()
    stated_s = F.when(F.lit(not options.timezone) & ((written_s != 0) | zero_is_local), written_s)
    if "offset" not in rows.columns:
        return rows.withColumns({"stated_s": stated_s, "lacks_offset": F.lit(False)})
    text = F.col("offset")
    named = F.when(F.col("offset_number").isNull() & text.rlike("^[A-Z].*/"), text)
    stated_s = F.coalesce("offset_s", F.when(named.isNull() | (written_s != 0), stated_s))
    unreadable = F.col("offset_s").isNull() & text.isNotNull() & named.isNull()
    zone = F.coalesce(named, zone)
    lacks_offset = unreadable | (stated_s.isNull() & zone.isNull())
    return rows.withColumns({"stated_s": stated_s, "lacks_offset": lacks_offset, "zone": zone})
