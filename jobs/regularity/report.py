"""The regularity figures."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.drawing import GREY, INK
from habitus.jobs.shared.section import Chart, Source

TITLE = "Regularity"
ABOUT = (
    "A chronology is one person's visits to one place over a few weeks. Its irregularity is 0 "
    "when the visits fall at the same times every week, and about 0.5 when they fall at random."
)
_LISTED = 12


def charts(source: Source) -> Iterator[Chart]:
    for total in source.shareable("regularity_summary").itertuples():
        yield Chart(
            "regularity_distribution",
            "How regular visits are",
            "Chronologies to the left of the dashed line are more regular than random times "
            "would be on average.",
            _distribution(source.whole("regularity_distribution"), total.irregularity_random),
        )
        for table, column, what in (
            ("categories", "category", "kind of place"),
            ("places", "location_id", "place"),
        ):
            if len(rows := source.shareable(f"regularity_{table}").head(_LISTED)):
                yield Chart(
                    f"regularity_{table}",
                    f"Irregularity by {what}",
                    "Those with the most chronologies. The further a bar falls short of its "
                    "tick, the more of a routine it is.",
                    _means(rows.sort_values("irregularity"), column),
                )
        if len(rows := source.shareable("regularity_frequency")) > 1:
            yield Chart(
                "regularity_frequency",
                "Does frequent mean regular?",
                "Mean irregularity by number of visits, beside that of as many random times. The "
                f"correlation of visits with irregularity is {total.visits_correlation:.2f}.",
                _frequency(rows),
            )


def _distribution(steps: pd.DataFrame, chance: float) -> Figure:
    figure, [axes] = drawing.canvas(2.6)
    axes.bar(steps["irregularity_from"], steps["chronologies"], 0.047, align="edge")
    axes.axvline(chance, color=INK, linestyle="--", label="mean at random times")
    axes.set(xlabel="Irregularity", ylabel="Chronologies", xlim=(0, None))
    drawing.as_count(axes.yaxis)
    axes.legend()
    return figure


def _means(rows: pd.DataFrame, column: str) -> Figure:
    figure, [axes] = drawing.canvas(0.9 + 0.25 * len(rows))
    names = [
        f"{drawing.label(name, 30)} ({users:,} people)"
        for name, users in zip(rows[column], rows["users"], strict=True)
    ]
    drawing.bars(axes, names, rows["irregularity"], 60)
    drawing.mark(axes, rows["irregularity_random"], "random times")
    axes.set_xlabel("Mean irregularity")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _frequency(rows: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(2.6)
    axes.plot(rows["visits"], rows["irregularity"], "o", markersize=3.5, label="observed")
    axes.plot(rows["visits"], rows["irregularity_random"], color=GREY, label="random times")
    axes.set(xlabel="Visits in the chronology", ylabel="Mean irregularity", ylim=(0, None))
    axes.legend(loc="lower right")
    return figure
