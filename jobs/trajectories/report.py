"""When the visits happen."""

from collections.abc import Iterator

from habitus.jobs.shared.drawing import week_bars
from habitus.jobs.shared.section import Chart, Source

TITLE = "Visits"
ABOUT = "A visit is one person at one place at one time. All hours in this report are local."


def charts(source: Source) -> Iterator[Chart]:
    if source.count("trajectories") >= source.min_people:
        yield Chart(
            "visits_by_hour",
            "Visits by hour of the week",
            "Each bar is one hour. Busy nights and quiet days would mean that the time zone was "
            "read wrongly.",
            week_bars(source.whole("visit_hours").set_index("slot")["rows"], "Rows of visits"),
        )
