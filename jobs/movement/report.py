"""Where people go: the map, the busiest places and trips, homes, and distances."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from habitus.jobs.movement.map import draw_map
from habitus.jobs.movement.wording import in_words, place_name
from habitus.jobs.shared.figures.bars import Bar, bars, count
from habitus.jobs.shared.figures.graphs import Graph, graphs, lettered
from habitus.jobs.shared.figures.grids import slot_name, week
from habitus.jobs.shared.section import Chart, Source
from habitus.model.wording import counted, distance, percent

QUESTION = "Where do people go?"
TERMS = {
    "Trip": "A move from one place to the next.",
    "Home and work": "Where someone usually is at night, and on weekdays. For a fare card, where "
    "its days start, and where it then goes. Both are inferred, and can be wrong.",
    "Person-day": "One day of one person: 100 people over a week make up to 700.",
    "Radius of gyration": "How far a person's visits usually lie from the centre of them all.",
}
HEADLINE = ("movement.commute", "movement.radius", "movement.trips")
_LISTED, _MAPPED, _SHAPES = 8, 300, 9
_DISTRIBUTIONS = {
    "jump_m": ("pairs of visits", "The distance from one visit to the next"),
    "stay_s": ("stays", "The length of a stay"),
    "wait_s": ("waits", "The time from one visit to the next"),
    "radius_m": ("people", "The radius of gyration"),
}


def charts(source: Source) -> Iterator[Chart]:
    places = _named(source.rows("places")).sort_values("users", ascending=False, kind="stable")
    flows = source.rows("flows", "origin <> destination", _MAPPED // 2)
    located = places.dropna(subset="lat").head(_MAPPED)
    if has_map := len(located) > 1:
        yield Chart(
            "map",
            f"{located['name'].iloc[0]} draws the most people",
            "A larger circle is a place with more people, and a thicker line has more trips. Only "
            f"the busiest are drawn, and none of under {source.min_people} people.",
            draw_map(located, flows),
        )
    if len(flows):
        yield _flows(
            flows.head(_LISTED), dict(zip(places["location_id"], places["name"], strict=True))
        )
    if len(places):
        busiest = places.nlargest(_LISTED, "visits")
        yield Chart(
            "places",
            f"{busiest['name'].iloc[0]} has the most visits",
            "Each fare tap, check-in or stay is one visit.",
            bars(
                (Bar(row.name, row.visits, row.users) for row in busiest.itertuples()),
                "Place",
                "Visits",
            ),
            is_detail=has_map and len(flows) > 0,
        )
    yield from _homes(source)
    yield from _days(source)
    yield from _ranges(source)


def _area_name(area: Any) -> str:
    """An area's name for the reader. An H3 cell is named by its coordinates, not its code."""
    if re.fullmatch("8[0-9a-f]{14}", area.location_id):
        return f"around {area.lat:.3f}, {area.lon:.3f}"
    return place_name(area.location_id)


def _named(places: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(places["location_id"], places["category"], strict=True)
    return places.assign(name=[place_name(*pair) for pair in pairs])


def _flows(flows: pd.DataFrame, names: dict[str, str]) -> Chart:
    rows = [
        Bar(
            " → ".join(names.get(end) or place_name(end) for end in (row.origin, row.destination)),
            row.trips,
            row.users,
        )
        for row in flows.itertuples()
    ]
    return Chart(
        "flows",
        f"The route with the most trips is {rows[0].label}",
        "Each direction is counted apart.",
        bars(rows, "From and to", "Trips"),
    )


def _homes(source: Source) -> Iterator[Chart]:
    for role, verb, noun in ("home", "live", "Homes"), ("work", "work", "Workplaces"):
        if len(areas := source.rows("home_areas", f"role = '{role}'", _LISTED)):
            rows = [Bar(_area_name(row), row.users, row.users) for row in areas.itertuples()]
            yield Chart(
                f"{role}_areas",
                f"Where the largest number {verb}: {rows[0].label}",
                "By zone, by station, or else by hexagon of a few kilometres across.",
                bars(rows, "Area", noun),
                is_detail=True,
            )


def _days(source: Source) -> Iterator[Chart]:
    """Charts of trips by hour of the week, and of the commonest shapes of days."""
    if len(slots := source.rows("trip_hours")):
        yield Chart(
            "trip_hours",
            "The busiest hour for trips is "
            f"{slot_name(int(slots.loc[slots['trips'].idxmax(), 'slot']))}",
            f"An hour with under {source.min_people} people is blank.",
            week(slots, "trips", "Trips", count),
            is_detail=True,
        )
    if len(shapes := source.rows("day_shapes", "edges IS NOT NULL", _SHAPES)):
        words = [in_words(row.shape, row.places, int(row.edges)) for row in shapes.itertuples()]
        drawn = [
            Graph(
                lettered(row.shape),
                f"{count(row.days)} person-days",
                [f"{text} ({row.shape})", count(row.days), count(row.users)],
            )
            for row, text in zip(shapes.itertuples(), words, strict=True)
        ]
        yield Chart(
            "day_shapes",
            f"The commonest kind of day: {words[0]}",
            "A letter is a place, whichever it is, and an arrow a move that was recorded.",
            graphs(drawn, ["Kind of day", "Person-days", "People"]),
            is_detail=True,
        )


def _duration(seconds: float) -> str:
    units = (("day", 86_400), ("hour", 3600), ("minute", 60))
    unit, length = next((each for each in units if seconds >= each[1]), units[-1])
    return counted(round(seconds / length), unit)


def _ranges(source: Source) -> Iterator[Chart]:
    """Histograms of distances and durations, and charts of favourite and newly seen places."""
    for measure, (things, meaning) in _DISTRIBUTIONS.items():
        if len(steps := source.rows("movement_distribution", f"measure = '{measure}'")) < 2:
            continue
        as_text = distance if measure.endswith("_m") else _duration
        rows = [
            Bar(
                f"{as_text(row.low)} "
                f"{'or more' if pd.isna(row.high) else 'to ' + as_text(row.high)}",
                row.count,
                row.users,
            )
            for row in steps.itertuples()
        ]
        yield Chart(
            f"{measure[:-2]}_lengths",
            f"{meaning}: the commonest range is {max(rows, key=lambda row: row.value).label}",
            "The steps grow wider as they go."
            + " Under 10 m is the same spot again, as when someone boards where they alighted."
            * (measure == "jump_m"),
            bars(rows, "Step", f"Number of {things}"),
            is_detail=True,
        )
    if len(ranks := source.rows("place_ranks", limit=_LISTED)) > 1:
        yield Chart(
            "place_ranks",
            f"A person's favourite place takes {percent(ranks['share'][0])} of their visits",
            "The mean over people. Someone who is seen once has all of their visits at one place.",
            bars(
                (
                    Bar(f"Favourite no. {row.rank}", row.share, row.users)
                    for row in ranks.itertuples()
                ),
                "Place",
                "Share of a person's visits",
                percent,
            ),
            is_detail=True,
        )
    if len(seen := source.rows("exploration", "visits > 1")) > 1:
        last = seen.iloc[-1]
        yield Chart(
            "exploration",
            f"People see {count(last['places'])} places in their first {count(last['visits'])} "
            "visits",
            "The mean over the people who have that many visits.",
            bars(
                (
                    Bar(f"After {count(row.visits)} visits", row.places, row.users)
                    for row in seen.itertuples()
                ),
                "History",
                "Different places",
                "{:,.1f}".format,
            ),
            is_detail=True,
        )
