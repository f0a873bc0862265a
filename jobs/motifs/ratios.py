"""Cumulative occurrence ratios (COR): shares of the summed days of a topology's motifs."""

from collections.abc import Mapping

import pandas as pd

from habitus.udfs.motifs.topology import NODES


def _shares(rows: pd.DataFrame, motifs: pd.DataFrame) -> pd.DataFrame:
    """Add each row's topology name, and `cor`: its share of the days of that topology's motifs."""
    shapes = motifs.groupby("topology").agg(name=("name", "first"), total=("days", "sum"))
    joined = rows.join(shapes, on="topology")
    return joined.assign(cor=joined["days"] / joined["total"])


def roles(motifs: pd.DataFrame) -> pd.DataFrame:
    """The `motif_roles` table: how often each activity is at each node of each topology."""
    nodes = motifs[["topology", "days", "users"]].join(
        motifs["activities"].explode().rename("activity")
    )
    nodes["node"] = nodes.groupby(level=0).cumcount().map(dict(enumerate(NODES)))
    totals = nodes.groupby(["topology", "node", "activity"], as_index=False).agg(
        {"days": "sum", "users": "max"}
    )
    return _shares(totals, motifs)


def demands(
    motifs: pd.DataFrame, named: Mapping[str, tuple[str, ...]], present: list[str]
) -> pd.DataFrame:
    """The `motif_demands` table: the days of the motifs made of exactly a `named` activity set.

    A set is skipped unless all its activities are `present` in the data.
    """
    sets = motifs["activities"].map(frozenset)
    rows = []
    for demand, activities in named.items():
        wanted = frozenset(activities)
        if wanted <= set(present):
            same_size = sets.map(len) == len(wanted)
            own = motifs[["days", "users"]].mul(sets == wanted, axis=0)[same_size]
            totals = own.groupby(motifs["topology"]).agg({"days": "sum", "users": "max"})
            rows += [
                (topology, demand, sorted(wanted), *rest) for topology, *rest in totals.itertuples()
            ]
    names = ["topology", "demand", "activities", "days", "users"]
    return _shares(pd.DataFrame(rows, columns=names), motifs)


def bridges(motifs: pd.DataFrame) -> pd.DataFrame:
    """The `motif_bridges` table, of the motifs that are two edges with a break between them.

    The *bridge* is the pair of activities where the first edge ends and the second starts.
    """
    pairs = motifs[motifs["group"] == "non_sequential_2"]
    ends = [
        [activities[node] for edge in shape.edges for node in edge]
        for shape, activities in zip(pairs["shape"], pairs["activities"], strict=True)
    ]
    names = ["first_from", "bridge_from", "bridge_to", "second_to"]
    table = pairs[["motif_id", "days", "users"]].join(pd.DataFrame(ends, pairs.index, names))
    bridge_days = table.groupby(["bridge_from", "bridge_to"])["days"].transform("sum")
    return table.assign(bridge_days=bridge_days, bridge_cor=bridge_days / table["days"].sum())
