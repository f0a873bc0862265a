"""The report's section on the profiles: their sizes, and what sets them apart."""

from collections.abc import Iterator

import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.canvas import Drawing
from habitus.jobs.shared.figures.grids import shaded_table
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import counted, percent

QUESTION = "What kinds of traveller are there?"
TERMS = {
    "Profile": "A group of people who get about in a like way. It is named after the published "
    "profile that fits it, or else by its two strongest traits.",
}
HEADLINE = ("profiles.sizes",)
_MEANINGS = {
    "local routine": "the same few short trips",
    "traveller": "long trips to many places",
    "centered": "out and back from one base",
    "flexible": "many stops on each outing",
    "commuter": "the same long trip again and again",
    "other": "no group fits",
}
# Each feature's column heading, and what it is divided by to have that unit.
_FEATURES = {
    "median_distance_m": ("Typical trip, km", 1000),
    "decile9_distance_m": ("Long trip, km", 1000),
    "journey_length": ("Stops on a round", 1),
    "hub_size": ("Spread over places", 1),
    "degree_beta": ("Focus on one base", 1),
    "transition_beta": ("Focus on few trips", 1),
}


def _described(profile: str) -> str:
    return (
        f"{profile.capitalize()}: {_MEANINGS[profile]}"
        if profile in _MEANINGS
        else profile.capitalize()
    )


def charts(source: Source) -> Iterator[Chart]:
    groups = source.rows("profile_groups")
    if groups.empty or not source.is_above_chance("profiles.groups"):
        return
    yield Chart(
        "profile_sizes",
        f"The largest group is “{groups['profile'][0]}”",
        "Only people with enough visits get a profile.",
        bars(
            (Bar(_described(row.profile), row.share, row.users) for row in groups.itertuples()),
            "Profile",
            "Share of the people with a profile",
            percent,
        ),
    )
    if len(features := source.rows("profile_distributions")):
        medians = features.pivot(index="profile", columns="feature", values="p50")
        medians = medians.reindex(groups["profile"]).dropna(how="all").rename(index=str.capitalize)
        yield Chart(
            "profile_features",
            "What sets the profiles apart",
            "The middle person of each profile. Darker is higher within a column. The last three "
            "are scores without a unit.",
            _by_feature(medians, "Profile"),
        )
    if (stability := source.rows("profile_stability"))["weeks"].nunique() > 1:
        means = stability.pivot(index="weeks", columns="feature", values="mean")
        yield Chart(
            "profile_stability",
            "How the traits depend on how long people are tracked",
            "The mean over people. A column of even shade can be compared between studies of "
            "different lengths.",
            _by_feature(
                means.rename(index=lambda weeks: f"First {counted(weeks, 'week')}"), "Time tracked"
            ),
            is_detail=True,
        )


def _by_feature(values: pd.DataFrame, what: str) -> Drawing:
    shown = pd.DataFrame(
        {
            heading: values[name] / unit
            for name, (heading, unit) in _FEATURES.items()
            if name in values
        }
    ).dropna(axis=1, how="all")
    as_texts = [lambda value: f"{value:,.{2 if value < 10 else 0}f}"] * shown.shape[1]
    return shaded_table(shown, what, as_texts, by_column=True)
