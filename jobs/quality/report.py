"""How much was recorded on each day."""

from collections.abc import Iterator

from habitus.jobs.shared.drawing import RED, as_count, canvas
from habitus.jobs.shared.section import Chart, Source

TITLE = "Data quality"
ABOUT = (
    "An outage is a day with under a tenth of the usual rows. Outages make habits look irregular, "
    "and people who are seen only briefly look more predictable than they are."
)


def charts(source: Source) -> Iterator[Chart]:
    for whole in source.shareable("quality_summary").itertuples():
        days = source.whole("daily_volume", f"input = '{whole.input}'")
        days = days[days["day"].between(whole.first_day, whole.last_day)]
        figure, [axes] = canvas(2.4)
        shown = days["rows"].where((days["users"] >= source.min_people) | (days["rows"] == 0))
        axes.fill_between(days["day"], shown, step="mid", linewidth=0)
        lacking = days["day"][days["outage"]]
        axes.plot(lacking, [0] * len(lacking), "|", color=RED, markersize=14, clip_on=False)
        axes.set(ylabel="Rows", ylim=(0, None))
        as_count(axes.yaxis)
        yield Chart(
            f"{whole.input}_by_day",
            f"Rows of {whole.input} on each day",
            f"Red marks are outages. A day of fewer than {source.min_people} people is blank.",
            figure,
        )
