"""A map of places and flows. It has no background, and so needs no network."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from habitus.jobs.shared.figures.bars import count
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
    wrapped,
    write,
)
from habitus.model.wording import distance

_METRES_A_DEGREE, _MARGIN, _NUMBERED = 111_195, 0.22, 5
# The map leaves out places that lie beyond the bulk (the middle 80% in each direction) by more than
# this many times the bulk's width.
_FAR = 1.5
# But one of the numbered places, such as an airport, is kept if it is this near the busiest place.
_SAME_REGION_M = 100_000


def _in_metres(lat: pd.Series, lon: pd.Series, middle: pd.Series) -> np.ndarray:
    """Positions as complex numbers: metres east of `middle`, plus i times metres south of it."""
    east = ((lon - middle["lon"] + 180) % 360 - 180) * np.cos(np.radians(middle["lat"]))
    return np.asarray(_METRES_A_DEGREE * (east + 1j * (middle["lat"] - lat)))


def draw_map(places: pd.DataFrame, flows: pd.DataFrame) -> Drawing:
    """Draw places as circles and flows as lines, and number the places with the most people.

    `places` needs a column `name`, and must be sorted with the most people first. A flow is drawn
    only if both its ends are on the map.
    """
    at = _in_metres(places["lat"], places["lon"], places.iloc[0])
    bulk = np.quantile([at.real, at.imag], [0.1, 0.9], axis=1)
    centre, reach = complex(*bulk.mean(axis=0)), np.ptp(bulk, axis=0).max()
    is_near = (abs(at - centre) <= (0.5 + _FAR) * reach) | (reach == 0)
    is_near[:_NUMBERED] |= abs(at[:_NUMBERED]) <= _SAME_REGION_M
    places, at = places[is_near], at[is_near]
    size = max(np.ptp(at.real), np.ptp(at.imag), 100)
    scale = (WIDTH - 2 * _MARGIN) / size
    height = max(np.ptp(at.imag) * scale, 0.8) + 2 * _MARGIN
    middle = complex(at.real.min() + at.real.max(), at.imag.min() + at.imag.max()) / 2
    at = (at - middle) * scale + complex(WIDTH, height) / 2

    leading = places.head(_NUMBERED)
    figure, axes = sheet(height + LINE * (len(leading) + 1.6))
    axes.fill([0, WIDTH, WIDTH, 0], [0, 0, height, height], color=PALE)
    position = pd.Series(at, places["location_id"])
    flows = flows[flows["origin"].isin(position.index) & flows["destination"].isin(position.index)]
    ends = np.column_stack([position[flows[end]] for end in ("origin", "destination")])
    widths = 0.3 + 3.2 * flows["trips"].to_numpy(float) / max(
        flows["trips"].to_numpy().max(initial=0), 1
    )
    axes.add_collection(
        LineCollection(
            [*np.dstack([ends.real, ends.imag])], colors=ORANGE, linewidths=widths, alpha=0.55
        )
    )
    largest = min(260, 4000 / np.sqrt(len(places)) / 2)
    area = largest * places["users"] / places["users"].max()
    axes.scatter(
        at.real, at.imag, area, BLUE, alpha=0.65, edgecolors="white", linewidths=0.4, zorder=3
    )

    # Put each number near its place, at the first spot that is on the map and clear of the others.
    taken: list[complex] = []
    for number, (point, place) in enumerate(zip(at, leading.itertuples(), strict=False), 1):
        spots = (
            point + 0.21 * ring * 1j**turn * np.exp(-0.8j)
            for ring in (0.8, 1.8, 2.8)
            for turn in range(4)
        )
        inside = (
            s for s in spots if 0.08 < s.real < WIDTH - 0.08 and 0.08 < s.imag < height - 0.08
        )
        taken.append(next((s for s in inside if all(abs(s - t) > 0.2 for t in taken)), point))
        axes.plot(
            [point.real, taken[-1].real], [point.imag, taken[-1].imag], color=INK, lw=0.6, zorder=4
        )
        axes.plot(
            taken[-1].real, taken[-1].imag, "o", color=INK, mfc="white", ms=11, mew=0.6, zorder=5
        )
        write(axes, taken[-1].real, taken[-1].imag, str(number), "center", zorder=6)
        y, people = height + LINE * (number + 1), f"{count(place.users)} people"
        write(
            axes,
            0.03,
            y,
            wrapped(f"{number}: {place.name}", WIDTH - width_of(people) - 0.1, 1, SMALL)[0],
        )
        write(axes, WIDTH - 0.03, y, people, "right")
    bar_m = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, size)[1]
    axes.hlines(height + 0.13, 0.03, 0.03 + bar_m * scale, color=INK, linewidth=1.5)
    write(axes, 0.1 + bar_m * scale, height + 0.13, distance(bar_m))
    write(axes, WIDTH - 0.03, height + 0.13, "North is up", "right")

    numbers = [
        [place.name, count(place.users), count(place.visits), f"{place.lat:.4f}, {place.lon:.4f}"]
        for place in places.itertuples()
    ]
    return Drawing(figure, ["Place", "People", "Visits", "Position"], numbers)
