"""The report's section on how predictable people are at best, and when."""

from collections.abc import Iterator

import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.figures.grids import extremes, slot_name, week
from habitus.jobs.shared.figures.lines import Across, lines
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import percent, points

QUESTION = "How predictable could people be, at best?"
TERMS = {
    "Bound (predictability)": "An estimate of the most that any method could get right in guessing "
    "a person's next place. It is too high for short histories, so a real forecast stands beside "
    "it.",
    "Shuffled": "The same visits with their places in random order. Only what exceeds that is owed "
    "to order or timing.",
    "Points": "The difference of two percentages: 55% is 5 points above 50%.",
}
HEADLINE = ("predictability.rhythm",)
_LISTED = 8
_SEGMENTS = {
    "locations": ("fewest places", "most places"),
    "radius": ("smallest range", "widest range"),
    "engagement": ("fewest busy days", "most busy days"),
}


def charts(source: Source) -> Iterator[Chart]:
    segments = source.rows("predictability_segments").set_index("segment")
    if "all" not in segments.index:
        return
    yield _overall(segments.loc["all"], source.rows("forecast_summary"))
    yield from _timeline(source)
    yield from _people(source, segments)
    if source.is_above_chance("predictability.rhythm"):
        yield from _rhythms(source.rows("predictability_spectrum", "segment = 'all'"))
    yield from _activities(source)


def _overall(everyone: pd.Series, forecast: pd.DataFrame) -> Chart:
    users, gap = int(everyone["users"]), everyone["pi_lz"] - everyone["pi_lz_shuffled"]
    rows = [
        Bar("The bound", everyone["pi_lz"], users),
        Bar("The bound with visits shuffled", everyone["pi_lz_shuffled"], users, is_faint=True),
        *(
            Bar("What a real forecast achieves", row.accuracy, row.users)
            for row in forecast.itertuples()
        ),
    ]
    return Chart(
        "predictability_bound",
        f"The bound averages {percent(everyone['pi_lz'])}, of which order gives {points(gap)} "
        "points",
        "The rest comes from people having favourite places at all.",
        bars(rows, "Measure", "Next places guessed, for the average person", percent, most=1),
    )


def _timeline(source: Source) -> Iterator[Chart]:
    slots = source.rows("predictability_timeline", "segment = 'all'")
    if slots.empty:
        return
    # Use the narrowest slots that cover 60% of the week, or else those that cover the most.
    covered = slots.groupby("bin_hours").size().pipe(lambda count: count * count.index / 168)
    hours = int(covered.index[covered >= min(0.6, covered.max())].min())
    slots = slots[slots["bin_hours"] == hours].assign(
        gain=lambda rows: rows["pi"] - rows["pi_shuffled"]
    )
    is_real, (highest, _) = source.is_above_chance("predictability.rhythm"), extremes(slots, "gain")
    yield Chart(
        "predictability_timeline",
        f"The time says most about the place on {slot_name(int(highest['slot']), hours)}"
        if is_real
        else "No time of the week is shown to be more predictable than another",
        "This is another measure than the bound above: how much people keep to the same places "
        "within one slot of the week, beyond what shuffled places give. A slot with under "
        f"{source.min_people} people is blank.",
        week(slots, "gain", "Points above shuffled", points, hours),
        is_detail=not is_real,
    )


def _people(source: Source, segments: pd.DataFrame) -> Iterator[Chart]:
    tenth = "least(floor(value * 10 + 0.01), 9)"
    steps = source.pooled(
        "predictability_distribution", tenth, "count(*) AS n", "sum", "measure = 'pi_lz'"
    )
    if len(steps) > 1:
        rows = [
            Bar(f"{10 * row.step:.0f}% to {10 * row.step + 10:.0f}%", row.users, row.users)
            for row in steps.itertuples()
        ]
        yield Chart(
            "predictability_distribution",
            f"The commonest bound is {max(rows, key=lambda row: row.value).label}",
            f"A step with under {source.min_people} people is left out.",
            bars(rows, "Bound", "People"),
            is_detail=True,
        )
    rows = [
        Bar(f"The quarter with the {words}", own["pi_lz"], int(own["users"]), own["pi_lz_shuffled"])
        for measure, ends in _SEGMENTS.items()
        for quartile, words in zip("14", ends, strict=True)
        for _, own in segments[segments.index == f"{measure}_q{quartile}"].iterrows()
    ]
    if len(rows) > 1:
        yield Chart(
            "predictability_segments",
            f"{max(rows, key=lambda row: row.value).label} has the highest bound",
            "People are sorted in three ways, and the two ends of each are shown.",
            bars(rows, "Who", "Mean bound", percent, "the same shuffled", most=1),
            is_detail=True,
        )


def _rhythms(spectrum: pd.DataFrame) -> Iterator[Chart]:
    if len(spectrum) and (strongest := spectrum["power"].max()) > 0:
        names = {
            "power": "Observed",
            "power_shuffled": "Shuffled",
            "threshold": "What noise rarely exceeds",
        }
        across = Across("period_hours", "Length of the cycle, in hours", "{:.1f}".format, True)
        yield Chart(
            "rhythms",
            "The cycles in which predictability rises and falls",
            "The height is a cycle's strength (wavelet power), as a share of the strongest one's.",
            lines(
                spectrum.assign(**spectrum[list(names)] / strongest), across, names, "{:.0%}".format
            ),
            is_detail=True,
        )


def _activities(source: Source) -> Iterator[Chart]:
    activities = source.rows("predictability_activities", limit=_LISTED)
    if len(activities) and source.is_above_chance("predictability.activity"):
        rows = [
            Bar(row.activity, row.pi_lz, row.users, row.pi_lz_unfiltered)
            for row in activities.sort_values("pi_lz", ascending=False).itertuples()
        ]
        yield Chart(
            "predictability_context",
            f"Places are easiest to guess within {printable(rows[0].label)}",
            "The bound for the visits of one activity alone.",
            bars(rows, "Activity", "Mean bound", percent, "that of all their visits", most=1),
            is_detail=True,
        )
    fitted = activities.dropna(subset="coefficient").sort_values("coefficient", ascending=False)
    for fit in source.rows("predictability_regression", "r2_cv > 0").itertuples():
        if len(fitted) > 1:
            yield Chart(
                "predictability_regression",
                f"The mix of activities explains {fit.r2_cv:.0%} of how people's bounds differ",
                "Measured on people who were left out of the fit. A longer bar means that more of "
                "the activity goes with a higher bound.",
                bars(
                    (
                        Bar(row.activity, row.coefficient, row.regression_users)
                        for row in fitted.itertuples()
                    ),
                    "Activity",
                    "Coefficient of the regression",
                    "{:z.2f}".format,
                ),
                is_detail=True,
            )
