"""Lines over a number or a date, told apart by their dashes as well as their colours."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from habitus.jobs.shared.figures.canvas import (
    BLUE,
    INK,
    LINE,
    ORANGE,
    PALE,
    SMALL,
    WIDTH,
    Drawing,
    sheet,
    width_of,
    write,
)

_STYLES = ((BLUE, "-"), (ORANGE, "--"), (INK, ":"))
_HEIGHT, _BELOW, _MOST_DOTS = 1.6, 0.42, 30


class Across(NamedTuple):
    """The horizontal axis: its column, its name, and how its values are written."""

    column: str
    name: str
    as_text: Callable[[Any], str] = "{:,.0f}".format
    is_logarithmic: bool = False


def lines(
    rows: pd.DataFrame,
    across: Across,
    series: Mapping[str, str],
    as_text: Callable[[float], str],
    flagged: str | None = None,
) -> Drawing:
    """Draw a line chart of up to three columns of `rows`.

    `series` maps each column to its name in the legend. `flagged` names a boolean column, whose
    true rows get an orange mark on the horizontal axis.
    """
    top = LINE * len(series) + 0.12
    figure, page = sheet(top + _HEIGHT + _BELOW)
    x = (
        np.log(rows[across.column].to_numpy(float))
        if across.is_logarithmic
        else _plain(rows[across.column])
    )
    most = np.nanmax(rows[list(series)].to_numpy(float), initial=0) or 1
    ticks = np.array(MaxNLocator(4, steps=[1, 2, 5, 10], integer=most >= 4).tick_values(0, most))
    left = max(width_of(as_text(tick), SMALL) for tick in ticks) + 0.1
    low, high = x.min(), x.max() + (x.min() == x.max())
    right, bottom = WIDTH - 0.05, top + _HEIGHT
    at = left + (x - low) / (high - low) * (right - left)

    heights = bottom - _HEIGHT * ticks / ticks[-1]
    page.hlines(heights, left, right, color=PALE, linewidth=0.8)
    page.hlines(bottom, left, right, color=INK, linewidth=0.6)
    for tick, y in zip(ticks, heights, strict=True):
        write(page, left - 0.06, y, as_text(tick), "right")
    for number, ((column, name), (colour, dashes)) in enumerate(
        zip(series.items(), _STYLES, strict=False)
    ):
        style: dict[str, Any] = {"color": colour, "linestyle": dashes, "linewidth": 1.3}
        page.plot(
            at,
            bottom - _HEIGHT * rows[column].to_numpy(float) / ticks[-1],
            **style,
            marker="o",
            markersize=2.5 if len(rows) <= _MOST_DOTS else 0.8,
        )
        page.plot([0.03, 0.3], [LINE * (number + 0.5)] * 2, **style)
        write(page, 0.36, LINE * (number + 0.5), name)
    if flagged:
        page.vlines(at[rows[flagged].to_numpy(bool)], bottom - 0.14, bottom, color=ORANGE)
    free_from = 0.0
    for position, value in zip(at, rows[across.column], strict=True):  # As many labels as fit.
        half = width_of(text := across.as_text(value), SMALL) / 2
        if free_from <= position - half and position + half <= WIDTH:
            page.vlines(position, bottom, bottom + 0.04, color=INK, linewidth=0.6)
            write(page, position, bottom + 0.13, text, "center")
            free_from = position + half + 0.2
    write(page, (left + right) / 2, bottom + 0.31, across.name, "center")

    numbers = [
        [across.as_text(value), *("" if pd.isna(each) else as_text(each) for each in own)]
        for value, *own in rows[[across.column, *series]].itertuples(index=False)
    ]
    return Drawing(figure, [across.name, *series.values()], numbers)


def _plain(values: pd.Series) -> Any:
    """Numbers as they are, and dates as numbers."""
    return (values.map(lambda day: day.toordinal()) if values.dtype == object else values).to_numpy(
        float
    )
