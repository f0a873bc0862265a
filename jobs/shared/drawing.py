"""The look that all figures share, and the few kinds of plot that they are made of."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY, INK = "#9AA0A6", "#202124"
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_WIDTH_INCHES = 9.0
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9.5,
    "font.size": 9,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # In SVG the reader's browser draws the text, with fonts that matplotlib may lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def canvas(
    height: float, columns: int = 1, rows: int = 1, **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure((_WIDTH_INCHES, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).ravel())


def panels(
    count: int, columns: int, row_height: float, **options: Any
) -> tuple[Figure, list[Axes]]:
    """`count` axes in as many rows as they need."""
    rows = -(-count // columns)
    figure, axes = canvas(rows * row_height + 0.4, columns, rows, **options)
    for unused in axes[count:]:
        unused.set_visible(False)
    return figure, axes[:count]


def label(value: object, length: int = 24) -> str:
    """A value from the data, printable and short enough for an axis."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", "", str(value))
    return text if len(text) <= length else f"{text[: length - 1]}…"


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def as_count(axis: Any) -> None:
    axis.set_major_locator(mpl.ticker.MaxNLocator(5, integer=True))
    axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))


def week_axis(axes: Axes) -> None:
    axes.set(xlim=(0, 168), xlabel="Local time of week (ticks at midnight)")
    axes.set_xticks(range(0, 169, 24), [""] * 8)
    axes.set_xticks(range(12, 168, 24), _DAYS, minor=True)
    axes.tick_params(axis="x", which="minor", length=0)
    axes.grid(axis="x", color="#E8EAED")
    axes.set_axisbelow(True)


def week_bars(counts: pd.Series, what: str) -> Figure:
    """Counts by hour of the week."""
    figure, [axes] = canvas(2.4)
    axes.stairs(counts.reindex(range(168), fill_value=0), range(169), fill=True)
    axes.set_ylabel(what)
    as_count(axes.yaxis)
    week_axis(axes)
    return figure


def bars(
    axes: Axes, names: Iterable[object], values: Sequence[float], name_length: int = 24
) -> None:
    """Horizontal bars, the first on top."""
    axes.barh(range(len(values)), values, height=0.7, color=SKY)
    axes.set_yticks(range(len(values)), [label(name, name_length) for name in names])
    axes.set_ylim(len(values) - 0.4, -0.6)


def mark(axes: Axes, values: Sequence[float], meaning: str) -> None:
    """A tick on each horizontal bar, at the value that it is compared with."""
    axes.plot(
        values,
        range(len(values)),
        "|",
        color=INK,
        markersize=11,
        markeredgewidth=1.6,
        label=meaning,
    )


def heat_map(axes: Axes, shares: pd.DataFrame, most: float, *, numbers: bool = True) -> Any:
    """Shares as shades of blue; an empty cell stays white."""
    values = shares.to_numpy(float)
    image = axes.imshow(
        np.where(values > 0, values, np.nan),
        cmap="Blues",
        vmin=0,
        vmax=most,
        aspect="auto",
        interpolation="none",
    )
    axes.set_xticks(
        range(shares.shape[1]),
        [label(name, 16) for name in shares.columns],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(shares.shape[0]), [label(name, 30) for name in shares.index])
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_color("#DADCE0")
    axes.hlines(np.arange(len(shares)) - 0.5, -0.5, shares.shape[1] - 0.5, "#E8EAED", linewidth=0.5)
    for row, column in np.argwhere(values >= 0.005) if numbers else ():
        colour = "white" if values[row, column] > 0.55 * most else INK
        axes.text(
            column,
            row,
            f"{100 * values[row, column]:.0f}",
            ha="center",
            va="center",
            color=colour,
            size=7.5,
        )
    return image


def colour_bar(figure: Figure, image: Any, axes: list[Axes], meaning: str) -> None:
    figure.colorbar(
        image,
        ax=axes,
        label=meaning,
        format=PercentFormatter(1, decimals=0),
        fraction=0.025,
        pad=0.015,
    )
