"""One person's own tracks: GPX, and Google's Takeout and Timeline exports."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, BinaryIO

from habitus.ingest.read.formats.base import Notice, Part, chunks_of, stream_of
from habitus.ingest.read.formats.objects import (
    JsonDocument,
    Objects,
    Record,
    Unfit,
    flattened,
    hashed,
)
from habitus.model.reasons import NOT_A_FIX, NOT_A_VISIT, NOT_JSON

FIXES, VISITS = "fixes", "visits"
# The key of the array of records in Takeout's Records.json, in its monthly files, and in Android's
# Timeline.json. An iPhone's export is itself an array.
RECORDS, MONTH, TIMELINE = "locations", "timelineObjects", "semanticSegments"
_POSITION = re.compile(r"(-?[\d.]+)°?, ?(-?[\d.]+)")


@dataclass(frozen=True, kw_only=True)
class Gpx(Objects):
    """The points of tracks, through lxml. Waypoints count only in a file that has no track."""

    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        from lxml import etree

        text, waypoints, has_track = stream_of(hashed(chunks_of(stream), notice)), [], False
        # Without `huge_tree`, lxml limits depth and the length of a text.
        points = etree.iterparse(
            text, tag=("{*}trkpt", "{*}wpt", "{*}rtept"), resolve_entities=False, no_network=True
        )
        for _, point in points:
            values = {
                "time": point.findtext("{*}time"),
                "lat": point.get("lat"),
                "lon": point.get("lon"),
            }
            if point.tag.endswith("trkpt"):
                has_track = True
                yield values
            elif point.tag.endswith("wpt") and values["time"]:
                waypoints.append(values)
            else:
                yield Unfit(NOT_A_FIX)
            point.clear()
            while point.getprevious() is not None:
                del point.getparent()[0]
        yield from [Unfit(NOT_A_FIX)] * len(waypoints) if has_track else waypoints


@dataclass(frozen=True, kw_only=True)
class GoogleRecords(JsonDocument):
    """Takeout's raw GPS fixes. Their `activity`, a guess at the mode of travel, is dropped."""

    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        for record in super().records(stream, part, notice):
            if isinstance(record, dict):
                record.pop("activity", None)
                record["timestamp"] = record.get("timestamp") or record.pop("timestampMs", None)
            yield record


@dataclass(frozen=True, kw_only=True)
class GoogleTimeline(JsonDocument):
    """The places that Google found, as visits; or the points of its paths, as fixes."""

    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        for segment in self.items(stream, notice):
            if not isinstance(segment, dict):
                yield Unfit(NOT_JSON)
            elif self.rows == FIXES:
                yield from list(_path_points(segment)) or [Unfit(NOT_A_FIX)]
            elif "placeVisit" in segment:
                yield _visit_of_month(flattened(segment))
            else:
                yield _visit(flattened(segment)) if "visit" in segment else Unfit(NOT_A_VISIT)


def _position(text: Any) -> dict[str, str | None]:
    """`lat` and `lon` as text, from `48.1°, 11.5°` or `geo:48.1,11.5`."""
    found = _POSITION.search(str(text))
    return {"lat": found[1], "lon": found[2]} if found else {"lat": None, "lon": None}


def _category(kind: Any) -> str | None:
    """Home, Work or None, from a Google place type such as TYPE_HOME or INFERRED_WORK."""
    return next((name for name in ("Home", "Work") if name.lower() in str(kind).lower()), None)


def _first_of(segment: dict[str, Any], parent: str, *keys: str) -> Any:
    """The first value found under `parent` for `keys`, which Google has renamed over time."""
    return next(filter(None, (segment.get(f"{parent}.{key}") for key in keys)), None)


def _visit(segment: dict[str, Any]) -> Record:
    """A visit from a segment of a phone's Timeline export."""
    of_place = partial(_first_of, segment, "visit.topCandidate")
    return {
        "time": segment.get("startTime"),
        "end": segment.get("endTime"),
        "offset": segment.get("startTimeTimezoneUtcOffsetMinutes"),
        "location": of_place("placeId", "placeID"),
        "category": _category(of_place("semanticType")),
    } | _position(of_place("placeLocation.latLng", "placeLocation"))


def _visit_of_month(segment: dict[str, Any]) -> Record:
    """A visit from a `placeVisit` in one of Takeout's monthly files."""
    of_visit = partial(_first_of, segment, "placeVisit")
    return {
        "time": of_visit("duration.startTimestamp", "duration.startTimestampMs"),
        "end": of_visit("duration.endTimestamp", "duration.endTimestampMs"),
        "location": of_visit("location.placeId"),
        "category": _category(of_visit("location.semanticType")),
        "latitudeE7": of_visit("location.latitudeE7", "centerLatE7"),
        "longitudeE7": of_visit("location.longitudeE7", "centerLngE7"),
    }


def _path_points(segment: dict[str, Any]) -> Iterator[Record]:
    """The fixes along a segment's path. An iPhone gives their times as minutes from its start."""
    path = segment.get("timelinePath")
    for point in path if isinstance(path, list) else []:
        if not isinstance(point, dict):
            yield Unfit(NOT_JSON)
            continue
        time = point.get("time")
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # An iPhone counts minutes.
            elapsed = timedelta(minutes=float(point["durationMinutesOffsetFromStartTime"]))
            time = (datetime.fromisoformat(segment["startTime"]) + elapsed).isoformat()
        yield {"time": time} | _position(point.get("point"))
