"""Shaded grids: the week by day and hour, and small tables."""

from collections.abc import Callable, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from habitus.jobs.shared.figures.canvas import (
    INK,
    LINE,
    ORANGE,
    PALE,
    SMALL,
    TEXT,
    WIDTH,
    Drawing,
    printable,
    sheet,
    wrapped,
    write,
)
from habitus.model.wording import people

Floats = NDArray[np.float64]

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LEFT, _RIGHT, _ROW = 0.36, WIDTH - 0.12, 0.2
# A slot can be named as the peak or the trough only if it has at least this share of the people in
# the busiest slot.
_WELL_ATTENDED = 0.1


def _shade(axes: Axes, x: Floats, y: Floats, shares: Floats) -> None:
    """Fill a grid's cells with blue, darker from share 0 to 1. A NaN is left white."""
    colours = mpl.colormaps["Blues"].with_extremes(bad="white")
    axes.pcolormesh(x, y, shares, cmap=colours, vmin=-0.15, vmax=1, edgecolors=PALE, linewidth=0.3)


def slot_name(slot: int, hours: int = 1) -> str:
    """A slot of the week in words, such as "Monday 08:00–09:00". Slots are `hours` long."""
    day, hour = divmod(slot * hours, 24)
    return DAYS[day] if hours == 24 else f"{DAYS[day]} {hour:02}:00–{hour + hours:02}:00"


def extremes(slots: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series]:
    """The rows with the highest and the lowest `column`, ignoring slots with few people."""
    known = slots.dropna(subset=column)
    known = known[known["users"] >= _WELL_ATTENDED * known["users"].max()]
    return known.loc[known[column].idxmax()], known.loc[known[column].idxmin()]


def week(
    slots: pd.DataFrame, column: str, measure: str, as_text: Callable[[float], str], hours: int = 1
) -> Drawing:
    """Draw a heat map of the week, and name its highest and lowest slots below it.

    `slots` has the columns slot, users and `column`. Slots are `hours` long, and slot 0 starts on
    Monday at 00:00. `measure` says what the values are, and `as_text` formats one.
    """
    values = slots.set_index("slot")[column].reindex(range(168 // hours)).to_numpy(float)
    values, least, most = values.reshape(7, -1), np.nanmin(values), np.nanmax(values)
    ends = extremes(slots, column)
    notes = wrapped(
        f"{measure}: darker is more, from {as_text(least)} to {as_text(most)}", _RIGHT, size=SMALL
    )
    for name, row in zip(("Peak (solid box)", "Trough (dotted box)"), ends, strict=True):
        where = f"{slot_name(int(row['slot']), hours)}, {as_text(row[column])}"
        notes += wrapped(f"{name}: {where}, from {people(int(row['users']))}", _RIGHT, size=SMALL)
    if (as_text(most), as_text(least)) != tuple(as_text(row[column]) for row in ends):
        notes += ["Slots with few people count as neither."]
    x, y = np.linspace(_LEFT, _RIGHT, 24 // hours + 1), 0.22 + _ROW * np.arange(8)
    figure, axes = sheet(y[-1] + 0.08 + LINE * len(notes))
    _shade(axes, x, y, (values - least) / (most - least or 1))
    for hour in range(0, 25, 3):
        write(axes, _LEFT + (_RIGHT - _LEFT) * hour / 24, 0.1, f"{hour}h", "center")
    for name, top in zip(DAYS, y, strict=False):
        write(axes, 0.02, top + _ROW / 2, name[:3])
    for row, line in zip(ends, ("-", ":"), strict=True):
        day, at = divmod(int(row["slot"]), 24 // hours)
        box = Rectangle(
            (x[at], y[day]), x[1] - x[0], _ROW, fill=False, color=ORANGE, lw=1.8, ls=line
        )
        axes.add_patch(box)
    for number, note in enumerate(notes):
        write(axes, 0.02, y[-1] + 0.06 + LINE * (number + 0.5), note)
    numbers = [
        [f"{at * hours:02}:00", *("" if np.isnan(value) else as_text(value) for value in own)]
        for at, own in enumerate(values.T)
    ]
    return Drawing(figure, ["From", *(day[:3] for day in DAYS)], numbers)


def shaded_table(
    values: pd.DataFrame, what: str, as_texts: Sequence[Callable[[float], str]], *, by_column: bool
) -> Drawing:
    """Draw a table whose cells are darker for higher values, each row under its index label.

    `what` heads the labels in the table of numbers, and `as_texts` formats each column. Shades are
    relative to each column's highest value if `by_column`, and otherwise to the whole table's.
    """
    x = np.linspace(0.03, WIDTH - 0.03, values.shape[1] + 1)
    heads = [wrapped(name, x[1] - x[0] - 0.02, size=SMALL) for name in values.columns]
    top, cells = LINE * max(map(len, heads)) + 0.04, values.to_numpy(float)
    shares = cells / np.maximum(np.nanmax(cells, axis=0 if by_column else None), 1e-12)
    figure, axes = sheet(top + len(values) * (LINE + _ROW + 0.06))
    middles, numbers = (x[1:] + x[:-1]) / 2, []
    for middle, head in zip(middles, heads, strict=True):
        for number, line in enumerate(head):
            write(axes, middle, LINE * (number + 0.5), line, "center")
    for row, label in enumerate(values.index):
        y = top + row * (LINE + _ROW + 0.06) + LINE
        write(axes, 0.03, y - LINE / 2, wrapped(label, WIDTH - 0.1, 1)[0], size=TEXT)
        _shade(axes, x, np.array([y, y + _ROW]), shares[row : row + 1])
        texts = [
            "" if np.isnan(v) else write_as(v)
            for v, write_as in zip(cells[row], as_texts, strict=True)
        ]
        for middle, text, share in zip(middles, texts, shares[row], strict=True):
            write(
                axes, middle, y + _ROW / 2, text, "center", color="white" if share > 0.55 else INK
            )
        numbers.append([printable(label), *texts])
    return Drawing(figure, [what, *map(printable, values.columns)], numbers)
