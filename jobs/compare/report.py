"""The differences between groups."""

from collections.abc import Iterator

from habitus.jobs.shared.drawing import GREY, SKY, bars, canvas
from habitus.jobs.shared.section import Chart, Source
from habitus.model.findings import Verdict

TITLE = "Comparison"
ABOUT = "Each group is set against the largest one, and each part of time against the first."
_SHOWN = 15


def charts(source: Source) -> Iterator[Chart]:
    table = source.shareable("comparison")
    tested = table[table["verdict"].isin([Verdict.ABOVE_CHANCE, Verdict.LIKE_CHANCE])]
    if tested.empty:
        return
    shown = tested.loc[tested["effect"].abs().nlargest(_SHOWN).index]
    figure, [axes] = canvas(0.28 * len(shown) + 0.8)
    bars(axes, shown["group"] + ": " + shown["measure"], shown["effect"].clip(-10, 10).tolist(), 60)
    for bar, verdict in zip(axes.patches, shown["verdict"], strict=True):
        bar.set_color(SKY if verdict == Verdict.ABOVE_CHANCE else GREY)
    axes.set_xlabel("Difference, in standard deviations")
    yield Chart(
        "comparison",
        f"The largest differences by {shown['by'].iloc[0]}, against {shown['reference'].iloc[0]}",
        "Grey bars are like chance, or too small to matter.",
        figure,
    )
