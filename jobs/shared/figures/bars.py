"""Horizontal bars, each under its own label and with its value written out."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection

from habitus.jobs.shared.figures.canvas import (
    BLUE,
    GREY,
    INK,
    LINE,
    SMALL,
    TEXT,
    WIDTH,
    Drawing,
    printable,
    sheet,
    width_of,
    wrapped,
    write,
)

_THICKNESS, _GAP, _MARGIN = 0.09, 0.07, 0.03


class Bar(NamedTuple):
    """One bar, and the number of `people` that its value is based on.

    `mark` is a value to compare with, drawn as a black tick. A bar that `is_faint` is grey.
    """

    label: object
    value: float
    people: int
    mark: float | None = None
    is_faint: bool = False


def count(value: float) -> str:
    return f"{value:,.0f}"


def bars(
    given: Iterable[Bar],
    what: str,
    measure: str,
    as_text: Callable[[float], str] = count,
    mark: str = "",
    most: float = 0,
) -> Drawing:
    """Draw a bar chart.

    `what` heads the labels in the table of numbers, such as "Place". `measure` says what the
    lengths show, and `mark` what the ticks show. `as_text` formats a value. The scale reaches at
    least `most`.
    """
    rows, right = list(given), WIDTH - _MARGIN
    ends = np.array([[row.value, row.mark or 0] for row in rows] + [[most, 0]], float)
    least, span = np.nanmin(ends), np.nanmax(ends) - np.nanmin(ends) or 1

    def x_of(value: float) -> float:
        return float(_MARGIN + (right - _MARGIN) * (value - least) / span)

    key = wrapped(measure + f"; the black mark is {mark}" * bool(mark), right, size=SMALL)
    values = [as_text(row.value) for row in rows]
    labels = [
        wrapped(row.label, right - width_of(value) - 0.2)
        for row, value in zip(rows, values, strict=True)
    ]
    lines = len(key) + sum(map(len, labels))
    figure, axes = sheet(lines * LINE + len(rows) * (_THICKNESS + _GAP) + _GAP)
    for number, line in enumerate(key):
        write(axes, _MARGIN, (number + 0.5) * LINE, line, color="#5F6368")
    y, boxes, marks = len(key) * LINE + _GAP, [], []
    for row, label, value in zip(rows, labels, values, strict=True):
        for line in label:
            write(axes, _MARGIN, y + LINE / 2, line, size=TEXT)
            y += LINE
        write(axes, right, y - LINE / 2, value, "right", size=TEXT)
        start, end, bottom = x_of(0), x_of(row.value), y + _THICKNESS
        boxes.append([(start, y), (end, y), (end, bottom), (start, bottom)])
        marks += [] if row.mark is None else [(x_of(row.mark), y - 0.02, bottom + 0.02)]
        y = bottom + _GAP
    axes.add_collection(
        PolyCollection(boxes, facecolors=[GREY if row.is_faint else BLUE for row in rows])
    )
    if marks:
        axes.vlines(*np.transpose(marks), color="white", linewidth=3.5)
        axes.vlines(*np.transpose(marks), color=INK, linewidth=1.8)
    header = [what, measure, *[mark.capitalize()] * bool(mark), "People"]
    numbers = [
        [
            printable(row.label),
            value,
            *["" if row.mark is None else as_text(row.mark)] * bool(mark),
            count(row.people),
        ]
        for row, value in zip(rows, values, strict=True)
    ]
    return Drawing(figure, header, numbers)
