"""The profile figures."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.drawing import BLUE
from habitus.jobs.shared.section import Chart, Source

TITLE = "Mobility profiles"
ABOUT = (
    "People are grouped by six features of the network of their own places. A group is named "
    "after the published profile that fits it, or else by its two strongest features."
)
# Each feature's meaning, and what it is divided by to have that unit.
_FEATURES = {
    "degree_beta": ("Focus on a few bases (β)", 1),
    "transition_beta": ("Focus on a few trips (β)", 1),
    "median_distance_m": ("Median trip (km)", 1000),
    "decile9_distance_m": ("Long trip, 9th decile (km)", 1000),
    "journey_length": ("Moves from home to home", 1),
    "hub_size": ("Spread over places (hub size)", 1),
}


def charts(source: Source) -> Iterator[Chart]:
    groups, are_real = source.shareable("profile_groups"), source.is_above_chance("profiles.groups")
    if are_real and len(groups):
        yield Chart(
            "profile_sizes",
            "The size of each profile",
            "Agreement is the share of the clustering runs that put a person in their profile.",
            _sizes(groups),
        )
    if are_real and len(features := source.shareable("profile_distributions")):
        yield Chart(
            "profile_features",
            "What sets the profiles apart",
            "The dot is the median person, the thick line the middle half, and the thin line all "
            "but a tenth at each end.",
            _features(features, groups["profile"]),
        )
    if (stability := source.shareable("profile_stability"))["weeks"].nunique() > 1:
        yield Chart(
            "profile_stability",
            "Do the features depend on how long people are tracked?",
            "Each feature's mean over people's first weeks, with one standard deviation shaded. "
            "A level line can be compared between studies of different lengths.",
            _stability(stability),
        )


def _by_feature(rows: pd.DataFrame, columns: list[str]) -> list[tuple[str, pd.DataFrame]]:
    present = (
        (meaning, unit, rows[rows["feature"] == name])
        for name, (meaning, unit) in _FEATURES.items()
    )
    return [
        (meaning, own.assign(**own[columns] / unit)) for meaning, unit, own in present if len(own)
    ]


def _sizes(groups: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(0.7 + 0.3 * len(groups))
    drawing.bars(axes, groups["profile"], groups["users"])
    for position, row in enumerate(groups.itertuples()):
        axes.annotate(
            f"{row.share:.0%}, agreement {row.consistency:.0%}",
            (row.users, position),
            (5, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set(xlabel="People", xmargin=0.25)
    drawing.as_count(axes.xaxis)
    return figure


def _features(rows: pd.DataFrame, profiles: pd.Series) -> Figure:
    features = _by_feature(rows, ["p10", "p25", "p50", "p75", "p90"])
    figure, panels = drawing.panels(len(features), 3, 0.7 + 0.22 * len(profiles), sharey=True)
    for axes, (meaning, own) in zip(panels, features, strict=True):
        own, position = own.set_index("profile").reindex(profiles), range(len(profiles))
        axes.hlines(position, own["p10"], own["p90"], BLUE, linewidth=1)
        axes.hlines(position, own["p25"], own["p75"], BLUE, linewidth=5)
        axes.plot(own["p50"], position, "o", color="white", markeredgecolor=BLUE, markersize=5)
        axes.set_yticks(position, profiles)
        axes.set(xlabel=meaning, ylim=(len(profiles) - 0.4, -0.6))
    return figure


def _stability(rows: pd.DataFrame) -> Figure:
    features = _by_feature(rows, ["mean", "deviation"])
    figure, panels = drawing.panels(len(features), 3, 1.7)
    for axes, (meaning, own) in zip(panels, features, strict=True):
        axes.fill_between(
            own["weeks"],
            own["mean"] - own["deviation"],
            own["mean"] + own["deviation"],
            alpha=0.15,
            linewidth=0,
        )
        axes.plot(own["weeks"], own["mean"], "o-", markersize=3.5)
        axes.set(
            xlabel="Weeks tracked",
            ylabel="Mean",
            title=meaning,
            xticks=own["weeks"],
            ylim=(0, None),
        )
    return figure
