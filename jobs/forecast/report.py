"""The report's section on how often the forecast is right, compared with the bound."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars, count
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.figures.grids import extremes, slot_name, week
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import percent, points

QUESTION = "How often can the next place really be guessed?"
TERMS = {
    "Forecast": "A guess at each visit's place from that person's earlier visits and the time. "
    "A place where they have never been is always a miss.",
    "Bound": "An estimate of the most that any method could get right. It is too high for short "
    "histories.",
}
HEADLINE = ("forecast.new_places",)
_LISTED, _QUARTERS = 8, ("lowest", "second lowest", "second highest", "highest")
_RIGHT = "Share of first guesses that are right"


def charts(source: Source) -> Iterator[Chart]:
    for means in source.rows("forecast_summary").itertuples():
        rows = [
            Bar("The bound", means.pi_lz, means.users, is_faint=True),
            Bar("The forecast", means.accuracy, means.users),
            Bar(
                "Guessing what usually follows the last place",
                means.accuracy_markov,
                means.users,
                is_faint=True,
            ),
            Bar(
                "Guessing the favourite place", means.accuracy_favourite, means.users, is_faint=True
            ),
        ]
        yield Chart(
            "forecast_accuracy",
            f"The forecast is right {percent(means.accuracy)} of the time",
            "For the average person. Grey bars are there to compare it with.",
            bars(rows, "Method", _RIGHT, percent, most=1),
        )
        yield from _hours(source.rows("forecast_hours"), source.min_people)
        yield from _details(source)


def _hours(slots: pd.DataFrame, min_people: int) -> Iterator[Chart]:
    if slots.empty:
        return
    yield Chart(
        "forecast_hours",
        "Guesses were right most often on "
        f"{slot_name(int(extremes(slots, 'accuracy')[0]['slot']))}",
        f"Single hours also differ by luck. An hour with under {min_people} people is blank.",
        week(slots, "accuracy", "Guesses that are right", "{:.0%}".format),
    )
    if len(slots := slots.dropna(subset="pi")) >= 2 * len(_QUARTERS):
        quarters = slots.groupby(pd.qcut(slots["pi"].rank(method="first"), 4, labels=False))
        rows = [
            Bar(
                f"The hours with the {words} bound",
                np.average(own["accuracy"], weights=own["predictions"]),
                own["users"].max(),
                own["pi"].mean(),
            )
            for words, (_, own) in zip(_QUARTERS, quarters, strict=True)
        ]
        yield Chart(
            "forecast_beside_bound",
            f"The forecast gets {percent(rows[-1].value)} in the hours with the highest bound, and "
            f"{percent(rows[0].value)} in those with the lowest",
            "The hours of the week are in four groups, by how much people keep to the same places "
            "within the hour.",
            bars(rows, "Hours", _RIGHT, percent, "their bound", most=1),
            is_detail=True,
        )


def _details(source: Source) -> Iterator[Chart]:
    """Charts of accuracy by length of history, by activity, and by stated probability."""
    favourite = "guessing the favourite"
    if len(steps := source.rows("forecast_history", "visits_from > 1")) > 1:
        rows = [
            Bar(
                f"From {count(row.visits_from)} earlier visits",
                row.accuracy,
                row.users,
                row.accuracy_favourite,
            )
            for row in steps.itertuples()
        ]
        yield Chart(
            "forecast_history",
            f"The forecast gets {percent(rows[0].value)} at first, and {percent(rows[-1].value)} "
            "with the longest histories",
            "Each step reaches up to the next. Long histories belong to other people than short "
            "ones.",
            bars(rows, "History", _RIGHT, percent, favourite, most=1),
            is_detail=True,
        )
    if len(activities := source.rows("forecast_activities", limit=_LISTED)) > 1:
        rows = [
            Bar(row.activity, row.accuracy, row.users, row.accuracy_favourite)
            for row in activities.sort_values("accuracy", ascending=False).itertuples()
        ]
        yield Chart(
            "forecast_activities",
            f"Visits for {printable(rows[0].label)} are guessed most often",
            "Among the commonest activities. The forecast is not told the activity.",
            bars(rows, "Activity", _RIGHT, percent, favourite, most=1),
            is_detail=True,
        )
    if len(tenths := source.rows("forecast_calibration", "predictions >= 200")) > 1:
        rows = [
            Bar(
                f"{row.probability_from:.0%} to {row.probability_from + 0.1:.0%} sure",
                row.accuracy,
                row.users,
                row.probability,
            )
            for row in tenths.itertuples()
        ]
        gap = (tenths["accuracy"] - tenths["probability"]).abs().max()
        yield Chart(
            "forecast_calibration",
            f"The forecast knows how sure it is to within {points(gap)} points",
            "A bar that ends at its mark means that its probabilities can be taken at their word.",
            bars(rows, "Guesses", _RIGHT, percent, "how sure it was", most=1),
            is_detail=True,
        )
