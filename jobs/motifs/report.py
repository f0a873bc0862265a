"""The report's section on the patterns of activities within a day."""

from collections.abc import Iterator

import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars, count
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.figures.graphs import Graph, graphs, lettered
from habitus.jobs.shared.figures.grids import shaded_table
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import percent

QUESTION = "What do people's days look like?"
TERMS = {
    "Activity": "The broad purpose of a visit. Where the data names none, it is Home, Work or "
    "Other.",
    "Pattern (motif)": "Moves between activities that recur in many people's days, in that order "
    "but not always back to back. “…” stands for other activities in between.",
}
HEADLINE = ("motifs.commonest", "motifs.beyond_steps")
_LISTED, _SHAPES = 8, 9


def key(source: Source) -> dict[str, str]:
    """What each of the commonest activities means in this data."""
    motifs, rows = source.rows("motifs", limit=60), source.rows("activity_key")
    meanings = rows.groupby("activity")["category"].agg(lambda own: ", ".join(own[:3]))
    used = dict.fromkeys(motifs["activities"].explode())
    return {
        printable(name): printable(f"Mostly {meanings[name]}.") for name in used if name in meanings
    }


def charts(source: Source) -> Iterator[Chart]:
    motifs, shapes = source.rows("motifs"), source.rows("motif_topologies")
    if motifs.empty or shapes.empty:
        return
    days = shapes["eligible_days"].max()
    measure = f"Share of the {count(days)} person-days with a change of activity"
    if len(moves := motifs[motifs["topology"] == "AB"].head(_LISTED)):
        yield Chart(
            "two_node_motifs",
            f"{printable(moves['motif'].iloc[0])} is the commonest move",
            "A day can hold several moves, so the shares add up to more than 100%.",
            bars(
                (Bar(row.motif, row.days / days, row.users) for row in moves.itertuples()),
                "Move",
                measure,
                percent,
            ),
        )
    if len(longer := motifs[motifs["topology"] != "AB"]):
        yield _longer(longer, days, measure, source.is_above_chance("motifs.beyond_steps"))
    yield _shapes(shapes[shapes["topology"].isin(motifs["topology"])].head(_SHAPES))
    yield from _ratios(source)


def _longer(motifs: pd.DataFrame, days: int, measure: str, are_real: bool) -> Chart:
    """The chart of the motifs of two edges or more, with those beyond chance first.

    `are_real` says whether the overall finding is above chance. If not, every bar is grey.
    """
    is_real = motifs["beyond_chance"].eq(True) & are_real
    shown = motifs.assign(is_real=is_real).sort_values("is_real", ascending=False, kind="stable")
    rows = [
        Bar(row.motif, row.days / days, row.users, row.expected_days / days, not row.is_real)
        for row in shown.head(_LISTED).itertuples()
    ]
    return Chart(
        "top_motifs",
        f"{printable(rows[0].label)} is the commonest habit of several moves"
        if is_real.any()
        else "No routine of several moves stands out from chance",
        "Blue patterns are commoner than chance would have them, and come first. Grey ones are not "
        "shown to be: where one passes its mark, that can be because people differ in their single "
        "moves.",
        bars(rows, "Pattern", measure, percent, "what everyone's single moves would give"),
    )


def _shapes(shapes: pd.DataFrame) -> Chart:
    def spelled(topology: str) -> str:
        return ", ".join(f"{edge[0]}→{edge[1]}" for edge in topology.split(","))

    drawn = [
        Graph(
            lettered(row.topology),
            f"{spelled(row.topology)}: {percent(row.mcr)}",
            [
                f"{spelled(row.topology)} ({row.name or 'no name'})",
                count(row.days),
                count(row.eligible_days),
                percent(row.mcr),
            ],
        )
        for row in shapes.itertuples()
    ]
    return Chart(
        "motif_topologies",
        "The commonest shapes of patterns, whatever their activities",
        "A letter is an activity. Each share is of the person-days that are long enough for the "
        "shape (its topology); the paper calls it the motif coverage ratio, MCR.",
        graphs(drawn, ["Shape", "Person-days", "Of those long enough", "Share (MCR)"]),
        is_detail=True,
    )


def _ratios(source: Source) -> Iterator[Chart]:
    """Charts of the roles, demands and bridges, as cumulative occurrence ratios (COR)."""
    roles = source.rows("motif_roles", "topology = 'AB,BC'")
    if roles["activity"].nunique() > 1:
        shares = roles.pivot(index="activity", columns="node", values="cor").reindex(
            columns=[*"ABC"]
        )
        shares = shares.loc[shares.sum(axis=1).nlargest(_LISTED).index]
        yield Chart(
            "motif_roles",
            "Which activities start, continue and end a chain of three",
            "Each share is of the person-days of all such chains; the paper calls it the "
            "cumulative occurrence ratio, COR.",
            shaded_table(
                shares.set_axis(["Starts", "In the middle", "Ends"], axis=1),
                "Activity",
                [percent] * 3,
                by_column=False,
            ),
            is_detail=True,
        )
    if len(demands := source.rows("motif_demands", "topology = 'AB,BC'")) > 1:
        rows = [
            Bar(f"{row.demand} ({', '.join(row.activities)})", row.cor, row.users)
            for row in demands.nlargest(_LISTED, "cor").itertuples()
        ]
        yield Chart(
            "motif_demands",
            "What chains of three activities are made for",
            "Each purpose is a set of three activities, in any order.",
            bars(rows, "Purpose", "Share of the person-days of all such chains (COR)", percent),
            is_detail=True,
        )
    bridges = source.rows("motif_bridges").sort_values("users", ascending=False, kind="stable")
    if len(bridges := bridges.drop_duplicates(["bridge_from", "bridge_to"])) > 1:
        rows = [
            Bar(f"{row.bridge_from} … {row.bridge_to}", row.bridge_cor, row.users)
            for row in bridges.nlargest(_LISTED, "bridge_cor").itertuples()
        ]
        yield Chart(
            "motif_bridges",
            "Where one move ends, and where a later one starts",
            "Among the patterns of two moves with other activities between them.",
            bars(rows, "Gap", "Share of the person-days of all such patterns (COR)", percent),
            is_detail=True,
        )
