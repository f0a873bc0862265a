"""The report's section on how much was recorded on each day."""

from collections.abc import Iterator

import pandas as pd

from habitus.jobs.quality.tables import PLURALS
from habitus.jobs.shared.figures.bars import count
from habitus.jobs.shared.figures.lines import Across, lines
from habitus.jobs.shared.section import Chart, Source

QUESTION = "How complete is the data?"
TERMS = {
    "Row": "One record of the input, such as a check-in, a tap or a scan.",
    "Outage": "A day with far fewer rows than usual. Outages make habits look irregular.",
}
HEADLINE = ()


def charts(source: Source) -> Iterator[Chart]:
    for number, name in enumerate(source.rows("quality_summary")["input"]):
        days = source.rows("daily_volume", f"input = '{name}'").set_index("day")
        if len(days) < 2:
            continue
        days = days.reindex(pd.date_range(days.index.min(), days.index.max()).date)
        days = days.assign(day=days.index, outage=False)
        for outage in source.rows("outages", f"input = '{name}'").itertuples():
            days.loc[outage.first_day : outage.last_day, "outage"] = True
        what = f"Rows of {PLURALS[name]} a day"
        yield Chart(
            f"{name}_by_day",
            f"A typical day has {count(days['rows'].median())} rows of {PLURALS[name]}",
            f"{'Orange marks on the axis are outages. ' * bool(days['outage'].any())}A day with "
            f"under {source.min_people} people is blank.",
            lines(days, Across("day", "Day", str), {"rows": what}, count, "outage"),
            is_detail=number > 1,
        )
