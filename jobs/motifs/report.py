"""The motif figures. All are drawn from the motifs that enough people have."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.drawing import BLUE, INK
from habitus.jobs.shared.section import Chart, Source

TITLE = "Activity motifs"
ABOUT = (
    "A motif is a pattern of moves between activities that recurs within people's days, not "
    "always back to back. Its shape, whatever the activities, is its topology."
)
_ACTIVITIES, _TOPOLOGIES, _TOP = 10, 18, 12
_TWO_NODES, _THREE_NODES = (
    ("Line", "Ring", "Triple_line"),
    ("Chain", "Star_pre", "Star_pos", "Triad"),
)
_NODES = {
    2: [(-1, 0), (1, 0)],
    3: [(-1, -0.7), (0, 0.9), (1, -0.7)],
    4: [(-1, -0.8), (-1, 0.8), (1, 0.8), (1, -0.8)],
}


def charts(source: Source) -> Iterator[Chart]:
    motifs = source.shareable("motifs")
    if motifs.empty:
        return
    involved = (
        motifs[["activities", "days"]].explode("activities").groupby("activities")["days"].sum()
    )
    activities = involved.nlargest(_ACTIVITIES).index
    topologies = source.whole("motif_topologies")
    yield Chart(
        "motif_topologies",
        "The commonest shapes of a day",
        "Letters are activities, and numbers give the order of the moves. Coverage (MCR) is the "
        "share of the days long enough for the shape that hold one of its motifs.",
        _topologies(topologies[topologies["topology"].isin(motifs["topology"])].head(_TOPOLOGIES)),
    )
    yield Chart(
        "top_motifs",
        "The commonest motifs of two moves or more",
        "A bar that passes its tick is commoner than its single moves explain; lift is the "
        "ratio. An ellipsis stands for other activities in between.",
        _top(
            motifs[motifs["topology"] != "AB"].head(_TOP)
            if (motifs["topology"] != "AB").any()
            else motifs.head(_TOP)
        ),
    )
    if len(own := motifs[motifs["name"].isin(_TWO_NODES)]):
        yield Chart(
            "two_node_motifs",
            "Which activities follow each other",
            "Each cell is a motif, as a percentage of the days of all motifs of its shape (COR). "
            "A blank cell is no motif, or one of too few people.",
            _pairs(own, activities),
        )
    if len(own := motifs[motifs["name"].isin(_THREE_NODES)]):
        yield Chart(
            "motif_roles",
            "The role of each activity in three-activity shapes",
            "Each column shows which activities stand at that letter, as a percentage of the "
            "days of the shape's motifs (COR).",
            _roles(own, activities),
        )
        if len(demands := source.whole("motif_demands").drop_duplicates("demand")):
            yield from _demands(own, demands)
    bridges = source.whole("motif_bridges")
    bridges = bridges.assign(share=bridges["days"] / bridges["days"].sum()).merge(
        motifs[["motif_id"]]
    )
    if len(bridges) > 1:
        yield Chart(
            "motif_bridges",
            "What bridges two separate moves",
            "Among motifs of two moves with other activities between them, the percentage of "
            "days on which the first ends at the row and the second starts at the column.",
            _bridges(bridges, activities),
        )


def _draw_topology(axes: Axes, topology: str) -> None:
    edges = [("ABCD".index(edge[0]), "ABCD".index(edge[1])) for edge in topology.split(",")]
    at = np.array(_NODES[1 + max(map(max, edges))], float)
    for number, (a, b) in enumerate(edges, 1):
        bend = 0.22 + 0.42 * edges[: number - 1].count((a, b))
        arrow = {
            "arrowstyle": "-|>",
            "connectionstyle": f"arc3,rad={-bend}",
            "shrinkA": 8,
            "shrinkB": 8,
            "color": BLUE,
        }
        axes.annotate("", tuple(at[b]), tuple(at[a]), arrowprops=arrow)
        dx, dy = at[b] - at[a]
        x, y = (at[a] + at[b]) / 2 + np.array([-dy, dx]) * bend / 2
        axes.text(
            x,
            y,
            str(number),
            ha="center",
            va="center",
            size=7.5,
            color=BLUE,
            bbox={"fc": "white", "ec": "none", "pad": 0.6},
        )
    for letter, (x, y) in zip("ABCD", at, strict=False):
        axes.text(
            x,
            y,
            letter,
            ha="center",
            va="center",
            size=8,
            bbox={"boxstyle": "circle", "fc": "white", "ec": INK},
        )
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.4, 1.3), aspect="equal")
    axes.axis("off")


def _topologies(topologies: pd.DataFrame) -> Figure:
    figure, panels = drawing.panels(len(topologies), 6, 1.7)
    for axes, row in zip(panels, topologies.itertuples(), strict=True):
        _draw_topology(axes, row.topology)
        axes.set_title(f"{row.name or row.topology}\n{row.days:,} days, {row.mcr:.0%}", size=8.5)
    return figure


def _top(motifs: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(0.9 + 0.26 * len(motifs))
    drawing.bars(axes, motifs["motif"], motifs["days"], 64)
    drawing.mark(axes, motifs["expected_days"], "expected from single moves")
    for position, row in enumerate(motifs.itertuples()):
        axes.annotate(
            f"lift {row.lift:.1f}",
            (max(row.days, row.expected_days), position),
            (5, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set(xlabel="Days that hold the motif", xmargin=0.15)
    drawing.as_count(axes.xaxis)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _shapes(motifs: pd.DataFrame, names: tuple[str, ...]) -> list[pd.DataFrame]:
    """The motifs of each named shape that has any, with a column for each node."""
    nodes = pd.DataFrame(motifs["activities"].map(list).tolist(), motifs.index).rename(
        columns=dict(enumerate("ABC"))
    )
    return [own for name in names if len(own := motifs.join(nodes)[motifs["name"] == name])]


def _spelled(shape: pd.DataFrame) -> str:
    topology = shape["topology"].iloc[0]
    return f"{shape['name'].iloc[0]} ({'→'.join('A' + topology[1::3])})"


def _side_by_side(maps: dict[str, pd.DataFrame], x: str, y: str, height: float) -> Figure:
    figure, panels = drawing.canvas(height, len(maps), sharey=True)
    most = max(0.01, *(shares.fillna(0).to_numpy().max() for shares in maps.values()))
    for axes, (title, shares) in zip(panels, maps.items(), strict=True):
        image = drawing.heat_map(axes, shares, most)
        axes.set(title=title, xlabel=x)
    panels[0].set_ylabel(y)
    drawing.colour_bar(figure, image, panels, "Share of days")
    return figure


def _pairs(motifs: pd.DataFrame, activities: pd.Index) -> Figure:
    maps = {
        _spelled(shape): shape.pivot(index="A", columns="B", values="cor").reindex(
            index=activities, columns=activities
        )
        for shape in _shapes(motifs, _TWO_NODES)
    }
    return _side_by_side(maps, "Activity B", "Activity A", 3.7)


def _roles(motifs: pd.DataFrame, activities: pd.Index) -> Figure:
    maps = {
        _spelled(shape): pd.DataFrame(
            {node: shape.groupby(node)["cor"].sum() for node in "ABC"}
        ).reindex(activities)
        for shape in _shapes(motifs, _THREE_NODES)
    }
    figure = _side_by_side(maps, "Position", "Activity", 3.0)
    for axes in figure.axes[: len(maps)]:
        axes.set_xticks(range(3), "ABC", rotation=0, ha="center", rotation_mode="default")
    return figure


def _demands(motifs: pd.DataFrame, demands: pd.DataFrame) -> Iterator[Chart]:
    sets = motifs["activities"].map(frozenset)
    shares = pd.DataFrame(
        {
            row.demand: motifs[sets == frozenset(row.activities)].groupby("name")["cor"].sum()
            for row in demands.itertuples()
        }
    ).T.dropna(how="all")
    if shares.size > 1:
        yield Chart(
            "motif_demands",
            "The shapes that travel demands take",
            "A demand is a set of three activities. A cell is its percentage of the days of the "
            "shape's motifs (COR).",
            _side_by_side({"": shares}, "Shape", "Demand", 1.2 + 0.26 * len(shares)),
        )


def _bridges(bridges: pd.DataFrame, activities: pd.Index) -> Figure:
    shares = bridges.pivot_table("share", "bridge_from", "bridge_to", "sum")
    return _side_by_side(
        {"": shares.reindex(index=activities, columns=activities)},
        "The second move starts at",
        "The first move ends at",
        3.5,
    )
