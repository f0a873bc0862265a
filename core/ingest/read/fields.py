"""The fields of each kind of input, and how a file's columns are matched to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from habitus.model.errors import HabitusError


@dataclass(frozen=True)
class Field:
    """A field's meaning, and the column names that need no `--map` besides its own."""

    meaning: str
    synonyms: str = ""


FIELDS = {
    "user": Field(
        "The person, card or device",
        "user_id uid card card_id card_no card_number person person_id participant participant_id "
        "subscriber_id device_id customer_id",
    ),
    "user_a": Field("One of the two users", "user1 id1 node1 node_a person_a a i src source"),
    "user_b": Field("The other user", "user2 id2 node2 node_b person_b b j dst target"),
    "time": Field(
        "When it began",
        "timestamp datetime t ts start start_time started_at start_timestamp tracked_at tap_time "
        "checkin_time entry_time event_time local_time utc_time utc_timestamp created_at",
    ),
    "date": Field("The date, where `time` holds none"),
    "end": Field("When it ended", "end_time ended_at finished_at end_timestamp stop_time"),
    "duration": Field("How long it lasted, where there is no `end`", "duration_s"),
    "offset": Field(
        "The offset from UTC: a number, `+01:00`, or a zone's name",
        "utc_offset utc_offset_s tz_offset timezone_offset timezone tz",
    ),
    "location": Field(
        "The place's id",
        "location_id loc_id place place_id venue venue_id poi poi_id spot_id station station_id "
        "entry_station stop_id stop_name cell_id access_point",
    ),
    "category": Field(
        "The kind of place, from which the activity or the scene is typed",
        "category_name venue_category place_category poi_category",
    ),
    "activity": Field("The activity, used as it is", "activity_type"),
    "lat": Field("Latitude in degrees, or a WKT point", "latitude"),
    "lon": Field("Longitude in degrees, or a WKT point", "longitude lng long"),
    "exit_time": Field("When a journey ended; the row then gives a second visit"),
    "exit_location": Field("Where a journey ended", "exit_station"),
    "service": Field("What was used, as it is"),
    "host": Field(
        "A host, URL or app name, from which the service is typed", "url domain hostname"
    ),
    "scene": Field("The kind of place of a usage record, as it is"),
    "count": Field("How many records the row stands for"),
    "cohort": Field("The group within which the user is compared"),
}

_WHEN = ("time", "date", "offset")
PLACE_FIELDS = ("category", "activity", "scene", "lat", "lon")
KIND_FIELDS = {
    "visits": (
        *("user", *_WHEN, "end", "duration", "location", "category", "activity", "lat", "lon"),
        *("exit_time", "exit_location"),
    ),
    "encounters": ("user_a", "user_b", *_WHEN, "end", "duration", "location", "lat", "lon"),
    "usage": (
        "user",
        *_WHEN,
        "service",
        "host",
        "scene",
        "count",
        "cohort",
        "location",
        "category",
        "lat",
        "lon",
    ),
    "places": ("location", *PLACE_FIELDS),
}
# Each kind needs, for each entry, all the fields of one of its alternatives.
_REQUIRED = {
    "visits": ("user", "time", "location|lat+lon"),
    "encounters": ("user_a", "user_b", "time"),
    "usage": ("user", "time", "service|host|scene|category"),
    "places": ("location",),
}
_PAIRS = (("lat", "lon"), ("exit_time", "exit_location"))
_LISTED_COLUMNS = 40


def plain(name: str) -> str:
    """A column name without case, padding or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Matcher:
    """Finds the fields of a kind among columns. `given` fields come from elsewhere."""

    kind: str
    mapped: Mapping[str, str]
    given: frozenset[str] = frozenset()
    # Mapped fields whose column may be in another file instead.
    optional: frozenset[str] = frozenset()

    def names(self, field: str) -> set[str]:
        extra = ["id"] if (self.kind, field) == ("places", "location") else []
        return {plain(name) for name in (field, *FIELDS[field].synonyms.split(), *extra)}

    @property
    def known_names(self) -> set[str]:
        """The names by which a header is recognised."""
        typed = {plain(name) for name in self.mapped.values() if not name.isdigit()}
        return typed.union(*map(self.names, KIND_FIELDS[self.kind]))

    def match(self, columns: Sequence[str], source: str) -> dict[str, int]:
        """The position of each field that the columns have."""
        found = {}
        for field, name in self.mapped.items():
            positions = _positions(name, columns)
            if len(positions) > 1:
                raise self._ambiguous(field, positions, columns, source)
            if positions:
                found[field] = positions[0]
            elif field not in self.optional:
                raise HabitusError(
                    f"{source} has no column {name!r}; give {self._option(field)} one of "
                    f"{_listed(columns)}."
                )
        taken = set(found.values())
        for field in KIND_FIELDS[self.kind]:
            if field in found or field in self.given:
                continue
            names = self.names(field)
            positions = [
                i for i, name in enumerate(columns) if plain(name) in names and i not in taken
            ]
            if len(positions) > 1:
                raise self._ambiguous(field, positions, columns, source)
            if positions:
                found[field] = positions[0]
        if "time" not in found and "date" in found:
            found["time"] = found.pop("date")
        self._require(set(found) | self.given, columns, source)
        return found

    def _require(self, found: set[str], columns: Sequence[str], source: str) -> None:
        missing = [
            re.split(r"[|+]", need)[0]
            for need in _REQUIRED[self.kind]
            if not any(set(choice.split("+")) <= found for choice in need.split("|"))
        ]
        missing += [
            b for pair in _PAIRS for a, b in (pair, pair[::-1]) if a in found and b not in found
        ]
        if missing:
            fix = " ".join(f"{self._option(field)}COLUMN" for field in missing)
            raise HabitusError(
                f"No column of {source} is known to be the {' or the '.join(missing)}; give {fix}, "
                f"from {_listed(columns)}."
            )

    def _option(self, field: str) -> str:
        return f"--map {'places.' if self.kind == 'places' else ''}{field}="

    def _ambiguous(
        self, field: str, positions: list[int], columns: Sequence[str], source: str
    ) -> HabitusError:
        both = " and ".join(f"{columns[i]!r} (column {i + 1})" for i in positions)
        return HabitusError(
            f"In {source}, {both} could each be the {field}; choose with "
            f"{self._option(field)}COLUMN."
        )


def _positions(name: str, columns: Sequence[str]) -> list[int]:
    """The columns called exactly `name`; or else loosely so; or else at that number."""
    exact = [i for i, column in enumerate(columns) if column == name]
    loose = [i for i, column in enumerate(columns) if plain(name) and plain(column) == plain(name)]
    numbered = [int(name) - 1] if name.isdecimal() and 1 <= int(name) <= len(columns) else []
    return exact or loose or numbered


def _listed(columns: Sequence[str]) -> str:
    names = [column[:60] or str(i + 1) for i, column in enumerate(columns[:_LISTED_COLUMNS])]
    return "its columns: " + ", ".join(names) + (", …" if len(columns) > _LISTED_COLUMNS else "")
