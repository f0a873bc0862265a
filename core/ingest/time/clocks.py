"""Gives each record its instants and its local offset, by the rules in `udfs.shared.clock`.

A row's local clock comes from the first of: its offset column, `--timezone`, an offset written with
its time or the zone of its column, and its coordinates.
"""

from collections.abc import Collection

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import nearest_whole, settled
from habitus.engine.frames import each_batch
from habitus.ingest.options import Options
from habitus.ingest.schemas import TIMED, completed, shows, written
from habitus.ingest.time.evidence import Evidence
from habitus.model.units import SECOND_US
from habitus.model.wording import counted
from habitus.pipeline.context import Context
from habitus.udfs.ingest.signs import Sign
from habitus.udfs.ingest.zones import zones_at

# Zones are looked up once for each square of about 100 m.
_CELL = ("cell_north", "cell_east")


def with_instants(
    rows: DataFrame, fields: Collection[str], evidence: Evidence, options: Options, context: Context
) -> DataFrame:
    """From WRITTEN to TIMED records. An instant or an offset that cannot be known is null."""
    # In order of occurrence: a time that occurs twice when clocks go back is resolved by the time
    # before it.
    times = ["entry"] * ("exit_time" in fields) + ["time"] + ["end"] * ("end" in fields)
    if evidence.is_settled:
        instants = {
            f"{time}_us": F.col(f"{time}_clock_us")
            - F.col(f"{time}_offset_s").cast("bigint") * SECOND_US
            for time in times
        }
        return completed(
            rows.withColumns(instants | {"utc_offset_s": F.col("local_offset_s")}), TIMED
        )

    if evidence.needs_coordinates:
        rows = _with_found_zone(rows, fields, context)
    zone = F.coalesce(
        "zone",
        F.col("found_zone")
        if evidence.needs_coordinates
        else F.lit(options.timezone).cast("string"),
    )
    # +00:00 is a local offset only where other offsets stand beside it, and no zone is known.
    zero_is_local = (
        F.col("source").isin(evidence.local_sources) & zone.isNull() & (F.col("time_offset_s") == 0)
    )
    stated_s = F.coalesce("local_offset_s", F.when(zero_is_local, 0))
    for time, earlier in zip(times, [None, *times], strict=False):
        readings = [f"{time}_day_first_us"] * evidence.is_day_first + [f"{time}_clock_us"]
        not_before_us = F.col(f"{earlier}_us") if earlier else None
        found = settled(
            F.coalesce(*readings), F.col(f"{time}_offset_s"), stated_s, zone, not_before_us
        )
        rows = rows.withColumn(f"{time}_settled", found).withColumn(
            f"{time}_us", F.col(f"{time}_settled.instant_us").cast("bigint")
        )
    lacks_offset = shows(Sign.UNREADABLE_OFFSET) | (
        F.lit("offset" in fields) & stated_s.isNull() & zone.isNull()
    )
    timed = rows.select(
        *written([*fields, "lat"]).names,
        "position",
        "unlisted",
        *(f"{time}_us" for time in times),
        F.when(~lacks_offset, F.col("time_settled.offset_s").cast("int")).alias("utc_offset_s"),
    )
    return completed(context.cache(timed), TIMED)


def _with_found_zone(rows: DataFrame, fields: Collection[str], context: Context) -> DataFrame:
    """Add `found_zone`, the time zone at each row's coordinates.

    A row with no coordinates takes the commonest zone of its place, or else of its user, or else of
    the whole input.
    """
    cells = {
        cell: nearest_whole(F.col(axis) * 1000).cast("int")
        for cell, axis in zip(_CELL, ("north", "east"), strict=True)
    }
    rows = rows.withColumns(cells)
    counts = rows.dropna(subset=list(_CELL)).groupBy(*_CELL).count()
    schema = "cell_north int, cell_east int, count bigint, found_zone string"
    zones, zone = context.cache(each_batch(counts, zones_at, schema)), F.col("found_zone")
    totals = zones.dropna().groupBy(zone).agg(F.sum("count").alias("count"))
    names = [name for name, _ in totals.orderBy(F.desc("count"), zone).collect()]
    others = f" and {counted(len(names) - 1, 'other zone')}" if names[1:] else ""
    context.notes.append(f"Local time comes from the coordinates: {names[0]}{others}.")
    if len(names) == 1:
        return rows.withColumn("found_zone", F.lit(names[0]))
    rows = rows.join(zones.drop("count"), list(_CELL), "left")
    located, lost = rows.where(zone.isNotNull()), rows.where(zone.isNull())
    for key in [name for name in ("location", "user", "user_a") if name in fields]:
        usual = (
            located.join(lost, key, "left_semi")
            .groupBy(key)
            .agg(F.mode(zone, True).alias(f"zone_of_{key}"))
        )
        rows = rows.join(context.cache(usual), key, "left").withColumn(
            "found_zone", F.coalesce(zone, f"zone_of_{key}")
        )
    return rows.withColumn("found_zone", F.coalesce(zone, F.lit(names[0])))
