"""Pairs entry and exit rows: fare taps into trips, and starts and ends into contacts."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of
from habitus.model.inputs import EXIT, MAX_TRIP_US
from habitus.model.units import HOUR_US
from habitus.model.wording import counted
from habitus.pipeline.context import Context
from habitus.udfs.ingest import pairing


def _event() -> list[Column]:
    return [F.unix_micros("time").alias("time_us"), (F.col("direction") == EXIT).alias("is_exit")]


def describe_trips(visits: DataFrame, context: Context) -> str:
    """A note on how many trips the taps among these visits make. The visits are not changed."""
    hashes = hash_of("user_id").alias("user"), hash_of("location_id").alias("place")
    taps = visits.where(F.col("direction").isNotNull()).select(*hashes, *_event())
    counts = context.by_key(taps, "user").each(
        pairing.count_trips, "taps bigint, trips bigint", max_gap_us=MAX_TRIP_US
    )
    count, trips = (total or 0 for total in counts.agg(F.sum("taps"), F.sum("trips")).collect()[0])
    unpaired = counted(count - 2 * trips, "unpaired tap")
    return (
        f"These taps make {counted(trips, 'trip')}, with {unpaired}. "
        f"A trip is an entry and an exit right after it, within {MAX_TRIP_US // HOUR_US} hours."
    )


def paired_contacts(events: DataFrame, context: Context) -> tuple[DataFrame, int]:
    """Pair start and end rows into encounters. Returns those, and how many were made of two rows.

    Only encounters with a `fresh` row, one not ingested before, are returned. A row with no partner
    becomes an encounter of zero length.
    """
    own = events.select("user_a", "user_b", *_event(), "utc_offset_s", "fresh")
    schema = "user_a string, user_b string, time_us bigint, utc_offset_s int, end_us bigint"
    contacts = context.cache(
        context.by_key(own, "user_a", "user_b").each(pairing.pair_contacts, schema)
    )
    [(count, paired)] = contacts.agg(F.count("*"), F.count("end_us")).collect()
    if count > paired:
        context.notes.append(
            f"{counted(count - paired, 'row has', 'rows have')} no start or no end to pair with, "
            "and each such row is a contact of zero length."
        )
    times = {"time": F.col("time_us"), "end_time": F.coalesce("end_us", "time_us")}
    return contacts.withColumns(
        {name: F.timestamp_micros(value) for name, value in times.items()}
    ), paired
