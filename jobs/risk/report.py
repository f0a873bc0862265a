"""The report's section on how few known visits single someone out."""

from collections.abc import Iterator

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.grids import shaded_table
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import counted, percent

QUESTION = "Could someone be recognised in the raw data?"
TERMS = {
    "Singled out (unicity)": "Nobody else was at all of those places at those times. Whoever knows "
    "that much of a person could find all of their records, even with no name on them.",
}
HEADLINE = ("risk.unicity",)


def charts(source: Source) -> Iterator[Chart]:
    shares = source.rows("unicity")
    # Leave out a share that stands for only a few people, however large the sample is.
    singled_out = (shares["unique_share"] * shares["users"]).astype(float).round()
    shares = shares[(singled_out == 0) | (singled_out >= source.min_people)]
    if len(hourly := shares[shares["hours"] == 1]):
        rows = [
            Bar(counted(row.points, "known visit"), row.unique_share, row.users)
            for row in hourly.itertuples()
        ]
        yield Chart(
            "unicity",
            f"With just {rows[0].label}, {percent(rows[0].value)} of people are singled out",
            "Each visit is known by its place and its hour. This is about the data behind this "
            "report, and not the report itself.",
            bars(
                rows, "What is known", "Share of the people with that many visits", percent, most=1
            ),
        )
    if shares["hours"].nunique() > 1:
        table = shares.pivot(index="points", columns="hours", values="unique_share")
        table = table.rename(
            index=lambda n: counted(n, "known visit"), columns=lambda n: f"To {counted(n, 'hour')}"
        )
        yield Chart(
            "unicity_by_hours",
            "How much it helps if the time of each visit is known less exactly",
            "The share of people who are singled out.",
            shaded_table(table, "What is known", [percent] * table.shape[1], by_column=False),
        )
