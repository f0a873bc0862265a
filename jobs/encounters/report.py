"""The encounter figures. Communities are counted or drawn, and never named."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.drawing import BLUE, INK, ORANGE
from habitus.jobs.shared.section import Chart, Source

TITLE = "Encounter communities"
ABOUT = (
    "A periodic community (PEC) is a connected group whose meetings repeat at a fixed interval. "
    "A regular one (REC) meets at the same time of week."
)
_KINDS = {"pec": ("Periodic", BLUE), "rec": ("Regular", ORANGE)}


def charts(source: Source) -> Iterator[Chart]:
    kinds = source.shareable("encounter_summary").drop_duplicates("kind").set_index("kind")
    findings = {"pec": "encounters.periodic", "rec": "encounters.regular"}
    kinds = kinds.loc[[kind for kind in kinds.index if source.is_above_chance(findings[kind])]]
    if kinds.empty:
        return
    counts = source.whole("encounter_distribution").merge(
        kinds.reset_index()[["kind", "snapshot_hours"]]
    )
    if "pec" in kinds.index:
        hours = int(kinds.loc["pec", "snapshot_hours"])
        periods = source.whole("pec_periods", "pecs_beyond_chance > 0")
        yield Chart(
            "pec_periods",
            "Periodic communities by period and diameter",
            "Only the groups that chance would not give are counted. A circle's area is its number "
            "of communities.",
            _periods(
                periods[periods["snapshot_hours"] == hours], counts[counts["kind"] == "pec"], hours
            ),
        )
    if len(examples := source.whole("encounter_examples").query("kind in @kinds.index")):
        yield Chart(
            "community_examples",
            "Some of the largest communities",
            "A dot is a person, and a line a pair who meet.",
            _examples(examples),
        )
    yield Chart(
        "community_measures",
        "How tightly knit they are, and how fast news would spread",
        "Density is the share of pairs who meet. Broadcast is the time until everyone has heard "
        "from everyone, against the bound of diameter times period: up to 100% meets it.",
        _measures(counts),
    )
    if "rec" in kinds.index:
        yield Chart(
            "rec_times",
            "When regular communities meet",
            "Each bar counts the communities that regularly meet within that hour.",
            drawing.week_bars(
                source.whole("rec_times").set_index("slot")["recs"], "Regular communities"
            ),
        )


def _periods(periods: pd.DataFrame, counts: pd.DataFrame, hours: int) -> Figure:
    figure, [top, bottom] = drawing.canvas(4.2, rows=2, sharex=True)
    top.bar(periods["period"], periods["pecs_beyond_chance"], 0.6)
    top.set_ylabel("Communities")
    sizes = counts.groupby(["period", "diameter"], as_index=False)["communities"].sum()
    bottom.scatter(
        sizes["period"],
        sizes["diameter"],
        4 + 300 * sizes["communities"] / sizes["communities"].max(),
        alpha=0.7,
    )
    bottom.set(
        xlabel=f"Period ({'days' if hours == 24 else f'snapshots of {hours} hours'})",
        ylabel="Diameter (steps)",
        ymargin=0.2,
    )
    bottom.set_xticks(periods["period"][:: len(periods) // 30 + 1])
    drawing.as_count(top.yaxis)
    drawing.as_count(bottom.yaxis)
    return figure


def _examples(examples: pd.DataFrame) -> Figure:
    figure, panels = drawing.panels(len(examples), 6, 1.6)
    for axes, row in zip(panels, examples.itertuples(), strict=True):
        name, colour = _KINDS[row.kind]
        at = np.exp(2j * np.pi * np.arange(row.size) / row.size) * 1j
        ends = at[np.reshape(row.links, (-1, 2))].T
        axes.plot(ends.real, ends.imag, color=colour, linewidth=0.9)
        axes.plot(at.real, at.imag, "o", color=INK, markersize=4.5)
        every = f"every {row.period_hours / 24:g} d" if row.kind == "pec" else "weekly"
        axes.set(aspect="equal", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2))
        axes.set_title(f"{name}, {every}\n{row.size} people", size=8.5)
        axes.axis("off")
    return figure


def _measures(counts: pd.DataFrame) -> Figure:
    figure, [left, right] = drawing.canvas(2.8, 2, sharey=True)
    steps = [f"{10 * step}" for step in range(1, 11)]
    for shift, (kind, own) in zip((-0.2, 0.2), counts.groupby("kind"), strict=False):
        name, colour = _KINDS[kind]
        for axes, column, ticks in (
            (left, "density_tenth", steps),
            (right, "broadcast_tenth", [*steps, "later"]),
        ):
            shares = own.groupby(column)["communities"].sum() / own["communities"].sum()
            axes.bar(shares.index + shift, shares, 0.4, color=colour, label=name)
            axes.set_xticks(range(1, len(ticks) + 1), ticks)
    left.set(xlabel="Density (%, up to)", ylabel="Share of communities")
    right.set_xlabel("Broadcast time (% of its bound, up to)")
    drawing.as_percent(left.yaxis)
    right.legend()
    return figure
