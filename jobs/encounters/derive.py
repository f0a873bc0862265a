"""Derives encounters from overlapping visits, after checking that they will not be too many."""

import logging

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition
from habitus.jobs.encounters.spec import EncounterSettings
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.errors import HabitusError
from habitus.pipeline.context import Context
from habitus.udfs.encounters import copresence
from habitus.udfs.trajectories.stays import OWN_PLACE

log = logging.getLogger("habitus")


def from_visits(users: DataFrame, context: Context) -> DataFrame:
    """The encounters of users who are at one place at one time, as rows of `encounters`."""
    settings = context.settings[EncounterSettings]
    needed = users.select("user_id", "time_us", "end_us", "utc_offset_s", "place", "place_ids")
    stays = each_batch(needed, copresence.stays_of, copresence.STAYS, settings)
    by_place = context.by_key(_at_shared_places(stays, users, context), "place", reused=True)

    counts = by_place.each(
        copresence.estimate, copresence.ESTIMATE, max_present=settings.max_present
    )
    arrivals, crowded, found = (total or 0 for total in counts.groupBy().sum().collect()[0])
    log.info("encounters: deriving %s from %s arrivals", f"{found:,}", f"{arrivals:,}")
    if found > settings.max_derived:
        raise HabitusError(
            f"The visits would make {found:,} encounters, and encounters.max_derived is "
            f"{settings.max_derived:,}; lower encounters.max_present, narrow the dates, or raise "
            "that limit."
        )
    context.notes.append(
        f"Derived {found:,} encounters from {arrivals:,} arrivals; "
        f"{crowded / max(arrivals, 1):.1%} of those found more than {settings.max_present} people "
        "present, and made none."
    )
    rows = by_place.each(copresence.derive, copresence.ENCOUNTERS, max_present=settings.max_present)
    instants = (
        F.timestamp_micros("time_us").alias("time"),
        F.timestamp_micros("end_us").alias("end_time"),
    )
    return context.cache(rows.select("user_a", "user_b", *instants, "utc_offset_s"))


def _at_shared_places(stays: DataFrame, users: DataFrame, context: Context) -> DataFrame:
    """Give nearby places one id where each was clustered from a single user's coordinates."""
    places = F.inline(F.arrays_zip("place_ids", "place_lat", "place_lon"))
    own = users.select(places.alias("place", "lat", "lon")).where(F.col("place").rlike(OWN_PLACE))
    if (located := own.dropna()).isEmpty():
        return stays
    shared = each_partition(
        located.repartition(1),
        copresence.shared_places,
        "place string, shared string",
        radius_m=context.settings[TrajectorySettings].place_radius_m,
    )
    return (
        stays.join(shared, "place", "left")
        .withColumn("place", F.coalesce("shared", "place"))
        .drop("shared")
    )
