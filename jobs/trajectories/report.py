"""When the visits happen."""

from collections.abc import Iterator

from habitus.jobs.shared.figures.bars import count
from habitus.jobs.shared.figures.grids import slot_name, week
from habitus.jobs.shared.section import Chart, Source

QUESTION = "When are people seen?"
TERMS = {"Visit": "One person at one place at one time. All hours in this report are local."}
HEADLINE = ()


def charts(source: Source) -> Iterator[Chart]:
    if len(slots := source.rows("visit_times")):
        busiest = slots.loc[slots["visits"].idxmax()]
        yield Chart(
            "visits_by_hour",
            f"The busiest hour for visits is {slot_name(int(busiest['slot']))}",
            "Busy nights and quiet days would mean that the time zone was read wrongly. An hour "
            f"with under {source.min_people} people is blank.",
            week(slots, "visits", "Visits", count),
        )
