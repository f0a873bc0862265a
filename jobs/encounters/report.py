"""Who meets again and again. Groups are counted or drawn, and never named."""

from collections.abc import Iterator

import numpy as np

from habitus.jobs.shared.figures.bars import Bar, bars, count
from habitus.jobs.shared.figures.graphs import Graph, graphs
from habitus.jobs.shared.figures.grids import slot_name, week
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import counted, people

QUESTION = "Do the same groups keep meeting?"
TERMS = {
    "Periodic group (PEC)": "People whose meetings with each other repeat at a fixed interval.",
    "Regular group (REC)": "People who meet at the same time of the week.",
}
HEADLINE = ("encounters.periodic", "encounters.regular")
_LISTED, _EXAMPLES = 8, 6
_FINDINGS = {"pec": "encounters.periodic", "rec": "encounters.regular"}


def _interval(hours: float) -> str:
    return counted(int(hours), "hour") if hours % 24 else counted(int(hours) // 24, "day")


def charts(source: Source) -> Iterator[Chart]:
    kinds = [kind for kind, finding in _FINDINGS.items() if source.is_above_chance(finding)]
    if "pec" in kinds and len(periods := source.rows("pec_periods", "pecs_beyond_chance > 0")):
        rows = [
            Bar(
                f"Every {_interval(row.period * row.snapshot_hours)}",
                row.pecs_beyond_chance,
                row.users,
            )
            for row in periods.nlargest(_LISTED, "pecs_beyond_chance").itertuples()
        ]
        yield Chart(
            "pec_periods",
            f"Periodic groups most often meet {str(rows[0].label).lower()}",
            "Only groups that chance would not give are counted. One person can be in several.",
            bars(rows, "Interval", "Groups"),
        )
    if "rec" in kinds and len(slots := source.rows("rec_times")):
        busiest = int(slots.loc[slots["recs"].idxmax(), "slot"])
        yield Chart(
            "rec_times",
            f"Regular groups meet most on {slot_name(busiest)}",
            f"An hour with under {source.min_people} people is blank.",
            week(slots, "recs", "Groups", count),
        )
    for kind in kinds:
        yield from _spreading(source, kind)
    if len(examples := source.rows("encounter_examples").query("kind in @kinds").head(_EXAMPLES)):
        drawn = []
        for row in examples.itertuples():
            when = (
                f"every {_interval(row.period_hours)}"
                if row.kind == "pec"
                else "at one time of the week"
            )
            edges = [(a, b) for a, b in np.reshape(row.links, (-1, 2))]
            drawn.append(
                Graph(
                    edges, f"{people(row.size)}, {when}", [when, count(row.size), count(len(edges))]
                )
            )
        yield Chart(
            "community_examples",
            "Some of the largest groups",
            "A dot is a person, and a line a pair who meet.",
            graphs(drawn, ["Meets", "People", "Pairs"], are_moves=False),
            is_detail=True,
        )


def _spreading(source: Source, kind: str) -> Iterator[Chart]:
    name = {"pec": "periodic", "rec": "regular"}[kind]
    where = f"kind = '{kind}' AND diameter IS NOT NULL"
    steps = source.pooled(
        "encounter_distribution", "least(diameter, 6)", "sum(communities) AS total", "max", where
    )
    if len(steps) > 1:
        labels = {1: "Directly", 6: "In 6 steps or more"}
        rows = [
            Bar(labels.get(row.step, f"In up to {row.step} steps"), row.total, row.users)
            for row in steps.itertuples()
        ]
        yield Chart(
            f"{kind}_diameters",
            f"How news would reach everyone in a {name} group",
            "A step is from one person to another whom they meet. The most steps that are needed "
            "are the group's diameter.",
            bars(rows, "Everyone is reached", "Groups"),
            is_detail=True,
        )
