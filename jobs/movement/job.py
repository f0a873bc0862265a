"""Movement: each user's home, work and measures; then places, flows, shapes and distributions."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_large_batch
from habitus.jobs.motifs.spec import MotifSettings
from habitus.jobs.movement import summaries, tables
from habitus.jobs.movement.places import home_areas, places_of, private_homes, with_positions
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.movement.zones import area_rule
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Frames
from habitus.udfs.movement import rows
from habitus.udfs.movement.mobility import mobility
from habitus.udfs.movement.tallies import TALLIES, Kind, tallies

# The columns of `trajectories` from which trips and stays are found.
MOVE_COLUMNS = (
    *("user_id", "radius_of_gyration_m", "time_us", "end_us", "utc_offset_s", "direction"),
    *("lat", "lon", "place", "place_ids", "place_lat", "place_lon"),
)
_ACTIVITIES = ("activity", "activities")


def per_user(inputs: Frames, context: Context) -> DataFrame:
    """The `mobility` table."""
    users, settings = inputs["trajectories"], context.settings[MovementSettings]
    needed = users.select(*MOVE_COLUMNS, *_ACTIVITIES)
    return each_batch(needed, mobility, tables.MOBILITY.ddl(), settings)


def views(inputs: Frames, context: Context) -> dict[str, DataFrame]:
    """The `stays` and `trips` tables, which are computed on request and never stored."""
    users, settings = inputs["trajectories"], context.settings[MovementSettings]
    with_activities = users.select(*MOVE_COLUMNS, *_ACTIVITIES)
    return {
        tables.STAYS.name: each_batch(with_activities, rows.stays, tables.STAYS.ddl(), settings),
        tables.TRIPS.name: each_batch(
            users.select(*MOVE_COLUMNS), rows.trips, tables.TRIPS.ddl(), settings
        ),
    }


def summarize(people: DataFrame, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, settings = inputs["trajectories"], context.settings[MovementSettings]
    rule, people = area_rule(settings), context.cache(people)
    day_start_hour = context.settings[MotifSettings].day_start_hour
    parts = each_large_batch(
        users.select(*MOVE_COLUMNS), tallies, TALLIES, settings, rule, day_start_hour
    )
    totals = context.cache(
        parts.groupBy("kind", "first", "second", "key").agg(
            F.sum("amount").alias("amount"), F.sum("users").alias("users")
        )
    )
    places = context.cache(places_of(users, summaries.of_kind(totals, Kind.STAYS), rule))
    _note_areas(places, context)
    _note_losses(summaries.losses(totals), context)
    kinds = (
        F.col("direction").isNotNull().alias("is_card"),
        (F.size("activities") > 0).alias("is_typed"),
    )
    anchored = people.where("home IS NOT NULL OR work IS NOT NULL").join(
        users.select("user_id", *kinds), "user_id"
    )
    by_home = replace(rule, resolution=settings.home_resolution)
    return {
        tables.MOBILITY.name: people,
        tables.PLACES.name: places,
        tables.FLOWS.name: with_positions(summaries.flows(totals), places),
        tables.FLOW_TIMES.name: with_positions(summaries.flow_times(totals, settings), places),
        tables.HOME_AREAS.name: home_areas(anchored, by_home),
        tables.PRIVATE_HOMES.name: private_homes(anchored),
        **summaries.small_tables(totals),
    }


def _note_areas(places: DataFrame, context: Context) -> None:
    """Tell the user if places were replaced by zones or H3 cells."""
    settings = context.settings[MovementSettings]
    if not (areas := places.where(~F.col("is_place")).count()):
        return
    if settings.zones:
        context.notes.append(
            f"Places and flows are by zone, and {areas:,} of the zones have visits."
        )
    else:
        why = "" if settings.by_cell else ", as people's own places are not shared"
        context.notes.append(
            f"Places and flows are by H3 cell of resolution {settings.h3_resolution}{why}."
        )


def _note_losses(lost: dict[str, int], context: Context) -> None:
    """Tell the user how many taps, moves and trips are in no flow, and why."""
    hours = context.settings[MovementSettings].trip_gap_hours
    sentences = {
        "unpaired taps": ("tap", "in no trip, for lack of an entry or an exit within 4 hours"),
        "long gaps": (
            "move",
            f"too long for a trip: over {hours:g} hours (movement.trip_gap_hours)",
        ),
        "trips outside": ("trip", "with an end in no zone, from the flows"),
    }
    for loss, (noun, why) in sentences.items():
        if lost.get(loss):
            context.notes.append(f"Left out {counted(lost[loss], noun)} {why}.")
