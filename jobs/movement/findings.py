"""What the movement job found, in words. All are descriptive, with no test of chance."""

from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.movement.wording import in_words, place_name
from habitus.jobs.shared.medians import median_of
from habitus.jobs.shared.sentences import descriptive, fewest
from habitus.jobs.shared.statistics import share_of
from habitus.model.findings import Finding
from habitus.model.wording import counted, distance, people, percent
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    yield from _busiest(tables)
    yield from _of_people(tables["mobility"], context.settings[MovementSettings])
    shapes = tables["day_shapes"]
    if top := shapes.where(F.col("edges") > 0).orderBy(F.desc("days"), "shape").first():
        days = shapes.where(F.col("places") > 1).agg(F.sum("days")).collect()[0][0]
        text = (
            f"Of the {days:,} person-days with a move between places, {percent(top.days / days)} "
            f"have the commonest shape: {in_words(top['shape'], top.places, top.edges)}."
        )
        yield descriptive("movement.day_shape", text, top.users, top.days / days)


def _busiest(tables: Frames) -> Iterator[Finding]:
    """Findings on the place and the route with the most people, leaving out private homes."""
    places, homes = tables["places"], tables["private_homes"].select("location_id")
    if (
        top := places.join(homes, "location_id", "left_anti")
        .orderBy(F.desc("users"), F.desc("visits"), "location_id")
        .first()
    ):
        text = (
            f"Of {counted(places.count(), 'place')}, the one with the most visitors is "
            f"{place_name(top.location_id, top.category)}, with "
            f"{counted(top.visits, 'visit')} by {people(top.users)}."
        )
        yield descriptive("movement.busiest_place", text, top.users, top.visits)
    between = tables["flows"].where(F.col("origin") != F.col("destination"))
    for end in "origin", "destination":
        between = between.join(homes.toDF(end), end, "left_anti")
    if top := between.orderBy(F.desc("users"), F.desc("trips"), "origin", "destination").first():
        ends = places.where(F.col("location_id").isin(top.origin, top.destination)).collect()
        names = {row.location_id: place_name(row.location_id, row.category) for row in ends}
        origin, destination = names[top.origin], names[top.destination]
        text = (
            f"The route with the most travellers is from {origin} to {destination}: "
            f"{counted(top.trips, 'trip')} by {people(top.users)}."
        )
        yield descriptive("movement.busiest_flow", text, top.users, top.trips)


def _of_people(mobility: DataFrame, settings: MovementSettings) -> Iterator[Finding]:
    """Findings from the `mobility` table: trips, homes, commutes, radii and returners."""
    counted_columns = "user_id", "home", "work", "commute_m", "returner"
    everyone, homes, workplaces, commutes, judged, returners, ranging, trips, travellers = (
        mobility.agg(
            *map(F.count, counted_columns),
            F.count_if("returner"),
            F.count_if(F.col("radius_of_gyration_m") > 0),
            F.sum("trips"),
            F.count_if(F.col("trips") > 0),
        ).collect()[0]
    )
    if not everyone:
        return
    text = f"{people(travellers).capitalize()} made {counted(trips, 'trip')}."
    yield descriptive("movement.trips", text, travellers, trips)
    text = (
        f"Of {people(everyone)}, {homes:,} have a usual place for the night, which is taken for "
        f"home, and {workplaces:,} a usual one for weekdays, which is taken for work."
    )
    yield descriptive(
        "movement.homes",
        text,
        fewest(everyone, homes, workplaces),
        share_of(homes / everyone, everyone),
    )
    if commutes:
        median = median_of(mobility, "commute_m", commutes)
        text = (
            f"Of the {people(commutes)} with a home and a workplace, the median one lives "
            f"{distance(median.value)} from work, as the crow flies."
        )
        yield descriptive("movement.commute", text, commutes, median)
    if ranging:
        moving = mobility.where(F.col("radius_of_gyration_m") > 0)
        median = median_of(moving, "radius_of_gyration_m", ranging)
        text = (
            f"Of the {people(ranging)} seen in more than one spot, the median one's visits lie "
            f"about {distance(median.value)} from their centre (the radius of gyration)."
        )
        yield descriptive("movement.radius", text, ranging, median)
    if judged:
        text = (
            f"Of the {people(judged)} with over {counted(settings.k_places, 'place')}, "
            f"{percent(returners / judged)} are returners: their {settings.k_places} commonest "
            "places span at least half of their radius of gyration."
        )
        yield descriptive(
            "movement.returners",
            text,
            fewest(judged, returners),
            share_of(returners / judged, judged),
        )
