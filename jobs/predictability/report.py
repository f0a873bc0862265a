"""The predictability figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from habitus.jobs.shared import drawing
from habitus.jobs.shared.drawing import BLUE, GREY, INK, ORANGE
from habitus.jobs.shared.section import Chart, Source

TITLE = "Predictability"
ABOUT = (
    "Predictability is the most that any method could get right when guessing a person's next "
    "place, from 0 to 100%. Short histories flatter it, so it stands beside the same visits in "
    "shuffled order."
)
_BOUNDS = {
    "pi_lz": ("from the order of visits", BLUE),
    "pi_lz_shuffled": ("the same, shuffled", GREY),
    "pi_shannon": ("from how often each place is visited", ORANGE),
    "pi_random": ("from the number of places", drawing.GREEN),
}
_SEGMENTS = {
    "locations": "places visited",
    "radius": "radius of gyration",
    "engagement": "engagement",
}
_QUARTERS = {"1": "lowest", "2": "second", "3": "third", "4": "highest"}
_PERIOD_TICKS = [3, 6, 8, 12, 24, 48]
_ACTIVITIES, _HOURS_FOR_RHYTHMS = 15, 24


def charts(source: Source) -> Iterator[Chart]:
    if source.shareable("predictability_segments").empty:
        return
    counts = source.whole("predictability_distribution")
    yield Chart(
        "predictability_distribution",
        "How predictable people are",
        "Each line counts people by one bound. Order matters as far as the blue line lies to the "
        "right of the grey one.",
        _distributions(counts),
    )
    if len(timeline := source.shareable("predictability_timeline")):
        yield Chart(
            "predictability_timeline",
            "Predictability through the week",
            "The mean within each slot, for everyone and for the lowest and highest quarter of "
            "people. A rise is real as far as the dotted, shuffled line lacks it. Slots with "
            f"under {source.min_people} people are left out.",
            _timelines(timeline),
        )
        yield Chart(
            "slot_widths",
            "The same week in wider slots",
            "Everyone's timeline again. A rhythm fades as the slots grow wider than it.",
            _widths(timeline[timeline["segment"] == "all"]),
        )
    hours = len(timeline.query("segment == 'all' and bin_hours == 1"))
    if hours >= _HOURS_FOR_RHYTHMS and source.is_above_chance("predictability.rhythm"):
        yield Chart(
            "rhythms",
            "Rhythms of the hourly timeline",
            "Power above the dashed line, and inside the outlines on the right, is more than "
            "noise gives. Only the outlined power is also more than the shuffled places give.",
            _spectrum(
                source.whole("predictability_spectrum").query("segment == 'all'"),
                source.whole("predictability_wavelet"),
            ),
        )
    periods = counts[counts["measure"].str.startswith("period")].pivot(
        index="value", columns="measure", values="users"
    )
    has_rhythms = source.is_above_chance("predictability.own_rhythm")
    if has_rhythms and periods.sum().sum() >= source.min_people:
        yield Chart(
            "user_rhythms",
            "Each person's strongest rhythm",
            "People with enough busy hours, by their strongest period. Chance alone makes about "
            "5% significant.",
            _periods(periods),
        )
    activities = source.whole("predictability_activities")
    within = activities[activities["users"] >= source.min_people].head(_ACTIVITIES)
    if len(within) and source.is_above_chance("predictability.activity"):
        yield Chart(
            "predictability_context",
            "Predictability within each activity",
            "The bar is the mean over visits of that activity alone; the tick is the same "
            "people's mean over all their visits.",
            _context(within),
        )
    fitted = activities[activities["regression_users"] >= source.min_people].dropna(
        subset="coefficient"
    )
    for fit in (
        source.whole("predictability_regression").dropna().itertuples() if len(fitted) else ()
    ):
        yield Chart(
            "predictability_regression",
            "How the mix of activities explains predictability",
            "A higher coefficient means that more of the activity goes with more predictable "
            f"people. The mix explains {max(fit.r2_cv, 0):.0%} of the variance on people left out "
            f"of the fit (R² {fit.r2:.2f} in sample), with a mean error of {100 * fit.mae_cv:.1f} "
            "points.",
            _regression(
                fitted.nlargest(_ACTIVITIES, "regression_users"),
                counts[counts["measure"] == "residual"],
            ),
        )


def _distributions(counts: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(2.9)
    for measure, (meaning, colour) in _BOUNDS.items():
        own = counts[counts["measure"] == measure]
        users, edges = np.histogram(
            np.minimum(own["value"] + 0.01, 1), 50, (0, 1), weights=own["users"]
        )
        axes.stairs(users, edges, color=colour, label=meaning, linewidth=1.6)
    axes.set(xlabel="Predictability", ylabel="People", xlim=(0, 1))
    drawing.as_percent(axes.xaxis)
    drawing.as_count(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _line(axes: Axes, slots: pd.DataFrame, column: str, **style: object) -> None:
    hours = slots["bin_hours"].iloc[0]
    values = slots.set_index("slot")[column].reindex(range(168 // hours))
    axes.stairs(values, np.arange(0, 169, hours), baseline=None, **style)  # type: ignore[arg-type]
    drawing.as_percent(axes.yaxis)


def _finest_width(timeline: pd.DataFrame) -> int:
    """The narrowest slots of which most have enough people."""
    covered = timeline.groupby("bin_hours").size().pipe(lambda slots: slots * slots.index / 168)
    return int(covered.index[covered >= min(0.6, covered.max())].min())


def _timelines(timeline: pd.DataFrame) -> Figure:
    views = {"Everyone": {"all": "everyone"}}
    for measure, meaning in _SEGMENTS.items():
        if quartiles := sorted({name for name in timeline["segment"] if name.startswith(measure)}):
            views[f"By {meaning}"] = {
                name: _QUARTERS[name[-1]] for name in (quartiles[-1], quartiles[0])
            }
    figure, panels = drawing.panels(len(views), 1, 1.65, sharex=True)
    for axes, (title, segments) in zip(panels, views.items(), strict=True):
        # Four lines of single hours are too many to follow.
        wide = timeline[
            timeline["bin_hours"] >= min(2 * len(segments) - 1, timeline["bin_hours"].max())
        ]
        hours = max(_finest_width(wide[wide["segment"] == segment]) for segment in segments)
        for (segment, meaning), colour in zip(segments.items(), drawing.COLOURS, strict=False):
            if len(
                slots := timeline[
                    (timeline["segment"] == segment) & (timeline["bin_hours"] == hours)
                ]
            ):
                _line(axes, slots, "pi", color=colour, label=meaning, linewidth=1.5)
                _line(
                    axes,
                    slots,
                    "pi_shuffled",
                    color=colour,
                    label="shuffled",
                    linestyle=":",
                    linewidth=1,
                )
        drawing.week_axis(axes)
        axes.set(title=f"{title} ({hours}-hour slots)", ylabel="Predictability")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1.05))
        axes.label_outer()
    return figure


def _widths(timeline: pd.DataFrame) -> Figure:
    figure, [axes] = drawing.canvas(2.7)
    widths = sorted(set(timeline["bin_hours"]))
    for hours, colour in zip(
        [each for each in widths if each in (1, 4, 12, 24)] or widths, drawing.COLOURS, strict=False
    ):
        _line(
            axes,
            timeline[timeline["bin_hours"] == hours],
            "pi",
            label=f"{hours}-hour slots",
            color=colour,
            linewidth=1.4,
        )
    axes.set_ylabel("Predictability")
    drawing.week_axis(axes)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _spectrum(spectrum: pd.DataFrame, local: pd.DataFrame) -> Figure:
    figure, [left, right] = drawing.canvas(3.2, 2, sharey=True, width_ratios=(1, 2))
    for column, meaning, colour, dashes in (
        ("power", "observed", BLUE, "-"),
        ("power_shuffled", "shuffled", GREY, "-"),
        ("threshold", "threshold", INK, "--"),
    ):
        left.plot(spectrum[column], spectrum["period_hours"], dashes, color=colour, label=meaning)
    left.set(xlabel="Mean wavelet power", ylabel="Period (hours)", yscale="log")
    left.set_yticks(_PERIOD_TICKS, map(str, _PERIOD_TICKS))
    left.minorticks_off()
    left.legend(loc="lower right")
    if len(local):
        power, significant = (
            local.pivot(index="period_hours", columns="slot", values=name)
            for name in ("power", "significant")
        )
        hours = power.columns + 0.5
        image = right.pcolormesh(hours, power.index, power, cmap="Blues", rasterized=True)
        if significant.to_numpy().any():
            right.contour(
                hours, power.index, significant.astype(float), [0.5], colors=ORANGE, linewidths=1
            )
        figure.colorbar(image, label="Wavelet power", fraction=0.04)
    drawing.week_axis(right)
    return figure


def _periods(periods: pd.DataFrame) -> Figure:
    periods = periods.reindex(columns=["period_significant", "period_other"]).fillna(0)
    periods = periods.loc[periods.sum(axis=1).nlargest(16).index].sort_index()
    figure, [axes] = drawing.canvas(2.5)
    names = [f"{hours:.3g}" for hours in periods.index]
    axes.bar(names, periods["period_significant"], label="significant")
    axes.bar(
        names,
        periods["period_other"],
        bottom=periods["period_significant"],
        color=GREY,
        label="not significant",
    )
    axes.set(xlabel="Period (hours)", ylabel="People")
    drawing.as_count(axes.yaxis)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def _context(activities: pd.DataFrame) -> Figure:
    activities = activities.sort_values("pi_lz", ascending=False)
    figure, [axes] = drawing.canvas(0.9 + 0.26 * len(activities))
    drawing.bars(axes, activities["activity"], activities["pi_lz"])
    drawing.mark(axes, activities["pi_lz_unfiltered"], "all their visits")
    axes.set(xlabel="Predictability", xlim=(0, 1))
    drawing.as_percent(axes.xaxis)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _regression(activities: pd.DataFrame, residuals: pd.DataFrame) -> Figure:
    activities = activities.sort_values("coefficient", ascending=False)
    figure, [left, right] = drawing.canvas(max(2.4, 0.9 + 0.24 * len(activities)), 2)
    drawing.bars(left, activities["activity"], activities["coefficient"])
    left.set_xlabel("Coefficient (predictability per share of visits)")
    right.bar(100 * residuals["value"], residuals["users"], 1.9, align="edge")
    right.set(xlabel="Observed less fitted (percentage points)", ylabel="People")
    drawing.as_count(right.yaxis)
    return figure
