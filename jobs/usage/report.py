"""The usage figures: a service or scene is named where it is frequent for enough people."""

from collections.abc import Iterator
from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.section import Chart, Source
from habitus.jobs.usage.wording import VIEW_WORDS, in_words
from habitus.udfs.usage import VIEWS

TITLE = "Usage communities"
ABOUT = (
    "People are grouped by when, where and what they use online. Modularity says how distinct "
    "the groups are, and means something only beside its value for shuffled data."
)
_COHORTS, _COMMUNITIES, _LABELS = 8, 6, 10
# Enough for every cell of the communities that are shown, with 200 labels on each axis.
_MAX_PATTERN_ROWS = 3_000_000


def _mined(source: Source) -> pd.DataFrame:
    """The views of the largest cohorts."""
    mined = source.shareable("usage_summary")
    largest = mined.groupby("cohort")["users"].max().nlargest(_COHORTS).index
    order = mined["view"].map(list(VIEWS).index)
    return mined.assign(order=order)[mined["cohort"].isin(largest)].sort_values(["order", "cohort"])


def _whose(cohort: str) -> str:
    return "everyone" if cohort == "all" else drawing.label(cohort, 40)


def charts(source: Source) -> Iterator[Chart]:
    mined = _mined(source)
    if mined.empty:
        return
    yield Chart(
        "usage_modularity",
        "Are there communities at all?",
        "A bar well past its tick means real groups. Cohorts stand side by side within each view.",
        _modularity(mined),
    )
    # A cohort is the user's text, so the query holds only its bytes in hexadecimal.
    cohorts = ", ".join(
        f"CAST(X'{name.encode().hex()}' AS STRING)" for name in set(mined["cohort"])
    )
    shown = f"cohort IN ({cohorts}) AND community < {_COMMUNITIES}"
    patterns = source.whole("usage_patterns", shown, _MAX_PATTERN_ROWS)
    groups = source.shareable("usage_groups")
    for number, row in enumerate(mined[mined["structured"]].itertuples(), 1):
        own, members = (
            t[(t["view"] == row.view) & (t["cohort"] == row.cohort)] for t in (patterns, groups)
        )
        own = _nameable(row.view, own, source.min_people).merge(members[["community"]])
        if len(own):
            yield Chart(
                f"usage_patterns_{number}_{row.view}",
                f"{VIEW_WORDS[row.view].capitalize()}: {_whose(row.cohort)}",
                f"Each panel is one of the {row.communities} communities, largest first. The "
                "darker a cell, the more of the members use it heavily.",
                _patterns(row.view, own, members.set_index("community")),
            )


def _nameable(view: str, patterns: pd.DataFrame, min_people: int) -> pd.DataFrame:
    """Only the leading labels that have a cell that is frequent for enough people."""
    people = patterns.groupby("cell")["users"].transform("sum")
    keep = pd.Series(True, patterns.index)
    for axis, side in zip(VIEWS[view], ("row", "column"), strict=True):
        if axis != "hour":
            most = people.groupby(patterns[side]).max()
            keep &= patterns[side].isin(most[most >= min_people].nlargest(_LABELS).index)
    return patterns[keep]


def _modularity(mined: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(0.9 + 0.27 * len(mined))
    names = [f"{VIEW_WORDS[row.view]}: {_whose(row.cohort)}" for row in mined.itertuples()]
    drawing.bars(axes, names, mined["modularity"], 60)
    drawing.mark(axes, mined["modularity_null"], "shuffled")
    axes.set_xlabel("Modularity")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _patterns(view: str, patterns: pd.DataFrame, members: pd.DataFrame) -> Figure:
    across, down = VIEWS[view]
    x = [f"{hour:02}" for hour in range(24)] if across == "hour" else sorted(set(patterns["row"]))
    y = sorted(set(patterns["column"]))
    # A tiny, uniform community would otherwise leave the large ones too pale to read.
    sizeable = patterns["community"].map(members["share"]) >= members["share"].max() / 10
    darkest = patterns["share"][sizeable].max() if sizeable.any() else 1
    communities = patterns.groupby("community")
    figure, panels = drawing.panels(
        len(communities), 3, 1.25 + 0.13 * len(y) + 0.3 * (across != "hour"), sharey=True
    )
    for axes, (community, own) in zip(panels, communities, strict=True):
        shares = own.pivot(index="column", columns="row", values="share").reindex(
            index=y, columns=x
        )
        image = drawing.heat_map(axes, shares, darkest, numbers=False)
        words = fill(drawing.label(in_words(view, own), 70), 38)
        axes.set_title(
            f"{members.loc[community, 'users']:,} people "
            f"({members.loc[community, 'share']:.0%})\n{words}",
            size=8,
        )
        axes.set_xlabel("Local hour" if across == "hour" else "Scene")
        if across == "hour":
            axes.set_xticks(
                range(0, 24, 6), x[::6], rotation=0, ha="center", rotation_mode="default"
            )
    for axes in panels[::3]:
        axes.set_ylabel(down.capitalize())
    drawing.colour_bar(figure, image, panels, "Share of members (darkest: this or more)")
    return figure
