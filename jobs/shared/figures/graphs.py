"""Small drawings of graphs, three to a row: the shapes of days, and of groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from habitus.jobs.shared.figures.canvas import (
    BLUE,
    INK,
    LINE,
    SMALL,
    WIDTH,
    Drawing,
    sheet,
    wrapped,
    write,
)

_ACROSS, _RADIUS, _HEIGHT = 3, 0.33, 0.95
_NODE, _HEAD, _BEND = 0.085, 0.07, 0.09


class Graph(NamedTuple):
    """One graph to draw: edges between nodes numbered from 0, and a caption.

    `numbers` are the cells of its row in the figure's table.
    """

    edges: Sequence[tuple[int, int]]
    caption: str
    numbers: Sequence[str]


def lettered(shape: str) -> list[tuple[int, int]]:
    """The edges of a shape such as `AB,BA`."""
    return [(ord(edge[0]) - 65, ord(edge[1]) - 65) for edge in shape.split(",") if len(edge) == 2]


def graphs(given: Sequence[Graph], header: Sequence[str], *, are_moves: bool = True) -> Drawing:
    """Draw the graphs in a grid.

    If the edges `are_moves`, they are arrows between lettered nodes. Otherwise they are plain lines
    between dots.
    """
    cell = WIDTH / _ACROSS
    captions = [wrapped(graph.caption, cell - 0.08, 4, SMALL) for graph in given]
    height = _HEIGHT + LINE * max(map(len, captions)) + 0.08
    figure, axes = sheet(height * -(-len(given) // _ACROSS))
    for number, (graph, caption) in enumerate(zip(given, captions, strict=True)):
        x, top = (number % _ACROSS + 0.5) * cell, number // _ACROSS * height
        nodes = 1 + max((node for edge in graph.edges for node in edge), default=0)
        around = -np.exp(2j * np.pi * np.arange(nodes) / nodes) * (nodes > 1)
        _draw(axes, x + 1j * (top + _HEIGHT / 2) + _RADIUS * around, graph, are_moves=are_moves)
        for line, text in enumerate(caption):
            write(axes, x, top + _HEIGHT + LINE * (line + 0.4), text, "center")
    return Drawing(figure, header, [graph.numbers for graph in given])


def _draw(axes: Axes, at: np.ndarray, graph: Graph, *, are_moves: bool) -> None:
    """Draw one graph. `at` holds its nodes' positions as complex numbers, x + iy.

    Each repeat of a move is bent further out, so that the arrows do not overlap.
    """
    strokes, along = [], np.linspace(0, 1, 24)
    for number, (a, b) in enumerate(graph.edges):
        bend = are_moves * _BEND * (1 + 1.3 * list(graph.edges[:number]).count((a, b)))
        aside = -1j * (at[b] - at[a]) / abs(at[b] - at[a])
        curve = at[a] + (at[b] - at[a]) * along + aside * bend * 4 * along * (1 - along)
        if are_moves:
            curve = curve[(abs(curve - at[a]) > _NODE) & (abs(curve - at[b]) > _NODE)]
            back = (curve[-3] - curve[-1]) / abs(curve[-3] - curve[-1]) * _HEAD
            strokes.append(curve[-1] + back * np.array([np.exp(0.5j), 0, np.exp(-0.5j)]))
        strokes.append(curve)
    segments = [np.column_stack([stroke.real, stroke.imag]) for stroke in strokes]
    axes.add_collection(LineCollection(segments, colors=BLUE, linewidths=1.1 if are_moves else 0.5))
    axes.plot(
        at.real,
        at.imag,
        "o",
        color=INK,
        mfc="white" if are_moves else INK,
        ms=12 if are_moves else 3,
        mew=0.7,
    )
    for letter, point in zip("ABCDEF" * are_moves, at, strict=False):
        write(axes, point.real, point.imag, letter, "center")
