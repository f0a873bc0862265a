"""The look that all figures share, and text that is measured so that none overlaps."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

# The colours also differ in lightness, so they can be told apart in greyscale and with any colour
# blindness.
BLUE, ORANGE, GREY, PALE, INK = "#1769AA", "#E07B00", "#B4B9BF", "#EEF1F4", "#202124"
# Lengths are in inches, and sizes of text in points.
WIDTH, LINE, TEXT, SMALL = 3.6, 0.165, 8.5, 7.5
_FONT = "DejaVu Sans"
# The first of these fonts that is installed draws the characters that DejaVu lacks.
_FOR_OTHER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "PingFang SC"),
    *("Microsoft YaHei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS"),
)


class Drawing(NamedTuple):
    """A figure, and the numbers that it shows as a table of formatted text."""

    figure: Figure
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@cache
def _families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [_FONT, *[name for name in _FOR_OTHER_SCRIPTS if name in installed][:1], "sans-serif"]


@contextmanager
def styled() -> Iterator[None]:
    """Apply the report's matplotlib style inside the block."""
    style: dict[Any, Any] = {
        "axes.spines.right": False,
        "axes.spines.top": False,
        "font.family": _families(),
        "font.size": SMALL,
        "savefig.dpi": 300,
        "svg.fonttype": "none",
        "text.color": INK,
        "text.parse_math": False,  # A dollar sign in a label does not start a formula.
    }
    with mpl.rc_context(style), warnings.catch_warnings():
        # In SVG the reader's browser draws the text, with fonts that matplotlib may lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def sheet(height: float) -> tuple[Figure, Axes]:
    """A figure with bare axes that are measured in inches from its top left corner."""
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    return figure, axes


def write(axes: Axes, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
    """Draw one line of text, centred vertically on `y`."""
    style.setdefault("size", SMALL)
    axes.text(x, y + 0.037, text, ha=align, va="baseline", **style)


@cache
def _font() -> FT2Font:
    font = FT2Font(font_manager.findfont(_FONT))
    font.set_size(72, 72)
    return font


def is_plain(text: str) -> bool:
    """Whether the figures' main font, DejaVu Sans, has every character of the text."""
    return all(_font().get_char_index(ord(character)) for character in text)


@cache
def _em_width(character: str) -> float:
    if not is_plain(character):
        return 1.2
    return _font().load_char(ord(character)).linearHoriAdvance / 65536 / 72


def width_of(text: str, size: float = TEXT) -> float:
    """The width in inches of the text at `size` points."""
    return sum(map(_em_width, text)) * size / 72


def printable(value: object) -> str:
    """The value as text, without control characters, which no font draws."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", "", str(value))


def wrapped(value: object, width: float, most_lines: int = 3, size: float = TEXT) -> list[str]:
    """The text as lines of at most `width` inches, broken at spaces where there are any.

    Text that needs more than `most_lines` is cut, and ends with an ellipsis.
    """
    text, lines = printable(value)[:400], list[str]()
    while width_of(text, size) > width:
        fitting = (
            next(n for n in range(len(text) + 1) if width_of(text[:n] + "…", size) > width) - 1
        )
        if len(lines) + 1 == most_lines or fitting < 1:
            return [*lines, text[: max(fitting, 0)] + "…"]
        end = space if (space := text.rfind(" ", 0, fitting + 1)) > 0 else fitting
        lines, text = [*lines, text[:end]], text[end:].lstrip()
    return [*lines, text]
