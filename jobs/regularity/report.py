"""The report's section on whether visits keep to a timetable."""

from collections.abc import Iterable, Iterator

import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.section import Chart, Source

QUESTION = "Do people keep to a timetable?"
TERMS = {
    "Irregularity": "A score for one person's visits to one place over a few weeks (a chronology). "
    "It is 0 if they fall at the same times every week, and about 0.4 to 0.6 if they fall at "
    "random, depending on their number.",
}
HEADLINE = ("regularity.timing",)
_LISTED, _SCORE = 8, "{:.2f}".format
_MEASURE, _RANDOM = "Irregularity: a shorter bar is more of a routine", "any time of day or night"


def charts(source: Source) -> Iterator[Chart]:
    fifth = "least(floor(irregularity_from * 5 + 0.01), 4)"
    steps = source.pooled("regularity_distribution", fifth, "sum(chronologies) AS scored", "max")
    if len(steps):
        words = (
            "Like clockwork (under 0.2)",
            "Fairly regular (0.2 to 0.4)",
            "Like random times (0.4 to 0.6)",
            "Bunched (0.6 to 0.8)",
            "Very bunched (0.8 or more)",
        )
        rows = [Bar(words[int(row.step)], row.scored, row.users) for row in steps.itertuples()]
        yield Chart(
            "regularity_distribution",
            f"The commonest score: {str(max(rows, key=lambda row: row.value).label).lower()}",
            f"A step with under {source.min_people} people is left out.",
            bars(rows, "Irregularity", "Chronologies: one person at one place for a few weeks"),
        )
    for table, column, what in (
        ("categories", "category", "kinds of place"),
        ("places", "location_id", "places"),
    ):
        if len(
            means := source.rows(f"regularity_{table}", limit=_LISTED).sort_values("irregularity")
        ):
            yield Chart(
                f"regularity_{table}",
                f"Of the busiest {what}, {printable(means[column].iloc[0])} scores as most regular",
                "Merely being awake by day puts a bar a little short of its mark.",
                bars(
                    _bars(means, means[column]),
                    what.capitalize(),
                    _MEASURE,
                    _SCORE,
                    f"visits at {_RANDOM}",
                ),
                is_detail=table == "places",
            )
    names = "irregularity", "irregularity_random"
    sums = ", ".join(f"sum({name} * chronologies) / sum(chronologies) AS {name}" for name in names)
    if (
        len(
            means := source.pooled(
                "regularity_frequency", "floor(log2(visits) + 1e-9)", sums, "max"
            )
        )
        > 1
    ):
        labels = [
            f"{2**step:,.0f} to {2 * 2**step - 1:,.0f} visits"
            for step in means["step"].astype(float)
        ]
        yield Chart(
            "regularity_frequency",
            "Irregularity by how often the place is visited",
            "Random times score higher too when there are more of them.",
            bars(_bars(means, labels), "Chronologies of", _MEASURE, _SCORE, f"visits at {_RANDOM}"),
            is_detail=True,
        )


def _bars(means: pd.DataFrame, labels: Iterable[str]) -> list[Bar]:
    return [
        Bar(label, row.irregularity, row.users, row.irregularity_random)
        for label, row in zip(labels, means.itertuples(), strict=True)
    ]
