"""Matches a table's columns to the fields of a kind of input."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

from habitus.ingest.read.fields import FIELDS, KIND_FIELDS, attribute_name, plain
from habitus.model.errors import HabitusError

# The fields that each kind of input needs. `|` separates alternatives, and `+` means both.
_REQUIRED = {
    "visits": ("user", "time", "location|lat+lon"),
    "encounters": ("user_a", "user_b", "time"),
    "usage": ("user", "time", "service|host|scene|category"),
    "users": ("user",),
    "places": ("location",),
}
# The fields that become required when the field in the key is present, in the same notation.
_COMPANIONS = {
    "lat": "lon",
    "lon": "lat",
    "exit_lat": "exit_lon",
    "exit_lon": "exit_lat",
    "exit_location": "exit_time",
    "exit_time": "exit_location|exit_lat+exit_lon",
}
_JOINABLE = ("user", "user_a", "user_b", "location", "exit_location", "time", "end", "exit_time")
_AREA_NAMES = ("lac", "lacid", "tac", "tacid")
_GEOMETRY_NAMES = ("geometry", "geom", "wkt")
_LISTED_COLUMNS = 40


class Match(NamedTuple):
    """Which columns of a source hold which fields.

    `fields` has the position of each field's column, or several if they are joined into one value.
    """

    fields: dict[str, tuple[int, ...]]
    # The position of each column of `--keep`.
    kept_by: dict[str, int]
    # The message for the first problem found, if any, with {source} in place of the file's name.
    objection: str | None
    # In a table of users, the position of each other column, by its name as an attribute.
    attributes: Mapping[str, int]

    @property
    def positions(self) -> list[int]:
        of_fields = (at for own in self.fields.values() for at in own)
        return sorted({*self.kept_by.values(), *self.attributes.values(), *of_fields})


@dataclass(frozen=True)
class Matcher:
    """Finds the fields of a kind among columns. A field that is mapped to nothing is ignored."""

    kind: str
    mapped: Mapping[str, str]
    # Fields that need no column, as an option or the file's name supplies them.
    given: frozenset[str] = frozenset()
    # Mapped fields whose column may be absent, as it may be in the other of the input and the file
    # of places.
    optional: frozenset[str] = frozenset()
    # The names of the columns that `--keep` tests.
    kept_by: Sequence[str] = ()
    has_directions: bool = False
    # The names that no attribute may have.
    reserved: Sequence[str] = ()
    # A cache of `find`, as most files of an input have the same columns.
    _matches: dict[object, Match] = field(default_factory=dict, init=False, compare=False)

    def names(self, name: str) -> set[str]:
        """The column names that match the field `name`, without case or punctuation."""
        extra = ["id"] if (self.kind, name) == ("places", "location") else []
        return {plain(each) for each in (name, *FIELDS[name].synonyms.split(), *extra)}

    def _last_resort(self, name: str) -> set[str]:
        extra = ["id"] if self.kind == "users" else []
        return {plain(each) for each in (*FIELDS[name].last_resort.split(), *extra)}

    @cached_property
    def known_names(self) -> set[str]:
        """The names by which a header is recognised."""
        typed = [*self.kept_by, *self.mapped.values()]
        typed += [part for name in typed for part in name.split("+")]
        typed += [name for each in KIND_FIELDS[self.kind] for name in self._last_resort(each)]
        names = {plain(name) for name in typed if plain(name) and not name.isdigit()}
        return names.union(*map(self.names, KIND_FIELDS[self.kind]))

    @property
    def wanted_names(self) -> frozenset[str] | None:
        """The names of the columns that may be of use. None stands for all."""
        return None if self.kind == "users" else frozenset(self.known_names)

    @property
    def _ignored(self) -> list[str]:
        return [name for name, column in self.mapped.items() if not column]

    def match(self, columns: Sequence[str], source: str, geometry: str | None = None) -> Match:
        """`find`, or an error if the columns do not settle every field that is needed."""
        found = self.find(columns, geometry)
        if found.objection:
            raise HabitusError(found.objection.replace("{source}", source, 1))
        return found

    def find(self, columns: Sequence[str], geometry: str | None = None) -> Match:
        """Match columns to fields. A problem is returned in `objection`, and is not raised.

        `geometry` names a column that is known to hold points.
        """
        if (key := (tuple(columns), geometry)) not in self._matches:
            objections: list[str] = []
            fields = self._mapped(columns, objections)
            self._add_by_name(fields, columns, objections)
            attributes = {}
            if self.kind == "users":
                attributes = self._attributes(fields, columns)
                fields = {name: own for name, own in fields.items() if name == "user"}
            elif "lat" not in fields and "lon" not in fields and "lat" not in self._ignored:
                names = [geometry] if geometry else () if "location" in fields else _GEOMETRY_NAMES
                for at in [at for name in names for at in _positions(name, columns)][:1]:
                    fields |= {"lat": (at,), "lon": (at,)}
            kept_by = {}
            for name in self.kept_by:
                if found := self._column(name, "--keep", columns, objections):
                    kept_by[name] = found[0]
            objections += self._lacking(set(fields) | self.given, columns)
            self._matches[key] = Match(fields, kept_by, next(iter(objections), None), attributes)
        return self._matches[key]

    def _attributes(
        self, fields: Mapping[str, tuple[int, ...]], columns: Sequence[str]
    ) -> dict[str, int]:
        """The position of each attribute in a table of users, by the attribute's name.

        `--map NAME=COLUMN` renames a column, and `--map COLUMN=` leaves it out. A name that is
        reserved or already used gets a number. A column with no name, such as an index, is left
        out.
        """
        named = {own[0]: name for name, own in fields.items() if name != "user"}
        ignored = {at for name in self._ignored for at in _positions(name, columns)}
        found: dict[str, int] = {}
        for at, column in enumerate(columns):
            name = attribute_name(named.get(at, column))
            if name and (at in named or at not in {*fields.get("user", ()), *ignored}):
                choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
                found[next(each for each in choices if each not in {*found, *self.reserved})] = at
        return found

    def _mapped(self, columns: Sequence[str], objections: list[str]) -> dict[str, tuple[int, ...]]:
        """The positions of the columns that `--map` names. Problems are added to `objections`."""
        fields: dict[str, tuple[int, ...]] = {}
        for name, column in self.mapped.items():
            is_joined = name in _JOINABLE and "+" in column and column not in columns
            parts = [part.strip() for part in column.split("+")] if is_joined else [column]
            if column and (name not in self.optional or all(_positions(p, columns) for p in parts)):
                found = [
                    self._column(part, self._option(name), columns, objections) for part in parts
                ]
                fields |= {name: tuple(each[0] for each in found)} if all(found) else {}
        return fields

    def _column(
        self, name: str, option: str, columns: Sequence[str], objections: list[str]
    ) -> list[int]:
        positions = _positions(name, columns)
        if not positions:
            objections.append(
                f"{{source}} has no column {name!r}; give {option} one of {_listed(columns)}."
            )
        elif positions[1:]:
            objections.append(_ambiguous(repr(name), positions, columns, "give the number of one"))
        return positions

    def _add_by_name(
        self, fields: dict[str, tuple[int, ...]], columns: Sequence[str], objections: list[str]
    ) -> None:
        """Add to `fields` the unmapped fields whose name or synonym is that of an unused column."""
        taken = {at for own in fields.values() for at in own}
        free = [(at, plain(name)) for at, name in enumerate(columns) if at not in taken]
        settled = {*fields, *self.given, *(self.mapped.keys() - self.optional), *self._ignored}
        unasked = [name for name in KIND_FIELDS[self.kind] if name not in settled]
        for name in sorted(unasked, key=lambda name: name in ("end", "duration")):
            if self._means_something_else(name, fields):
                continue
            usual, last_resort = self.names(name), self._last_resort(name)
            positions = [at for at, column in free if column in usual]
            positions = positions or [at for at, column in free if column in last_resort][:1]
            if positions[1:]:
                fix = f"choose with {self._option(name)}COLUMN"
                objections.append(_ambiguous(f"the {name}", positions, columns, fix))
            fields |= {name: (positions[0],)} if positions else {}
        # A mobile cell's id is unique only within its area, so the area code is joined to it. That
        # is skipped with a file of places, which may list the cell ids alone.
        area = [at for at, column in free if column in _AREA_NAMES]
        cell = [(at,) for at, column in free if column == "cellid"]
        if area and fields.get("location") in cell and not self.optional:
            fields["location"] = (area[0], *fields["location"])
        if "time" not in fields and "date" in fields and self.kind != "users":
            fields["time"] = fields.pop("date")

    def _means_something_else(self, name: str, fields: Mapping[str, object]) -> bool:
        """Whether a column of this field's name is not that field, given the other fields."""
        if name in ("end", "duration"):  # They are those of the journey, which is no stay.
            return "exit_time" in fields or self.has_directions
        if name == "direction":  # That of a call says who rang.
            return "exit_time" in fields or (self.kind == "encounters" and not self.has_directions)
        return name in ("exit_lat", "exit_lon") and "exit_time" not in fields

    def _lacking(self, found: set[str], columns: Sequence[str]) -> list[str]:
        """A list of one message that names the missing required fields; empty if there are none."""
        needs = [
            *_REQUIRED[self.kind],
            *(_COMPANIONS[name] for name in _COMPANIONS if name in found),
        ]
        needs += ["direction"] * self.has_directions
        missing = dict.fromkeys(
            re.split(r"[|+]", need)[0]
            for need in needs
            if not any(set(choice.split("+")) <= found for choice in need.split("|"))
        )
        fix = " ".join(f"{self._option(name)}COLUMN" for name in missing)
        return [
            f"No column of {{source}} is known to be the {' or the '.join(missing)}; give {fix}, "
            f"from {_listed(columns)}."
        ] * bool(missing)

    def _option(self, name: str) -> str:
        return f"--map {'places.' if self.kind == 'places' else ''}{name}="


def _ambiguous(what: str, positions: list[int], columns: Sequence[str], fix: str) -> str:
    both = " and ".join(f"{columns[at]!r} (column {at + 1})" for at in positions)
    return f"In {{source}}, {both} could each be {what}; {fix}."


def _positions(name: str, columns: Sequence[str]) -> list[int]:
    """The positions of the columns that `name` refers to.

    It tries the exact name, then the name without case or punctuation, then a number from 1.
    """
    exact = [i for i, column in enumerate(columns) if column == name]
    loose = [i for i, column in enumerate(columns) if plain(name) and plain(column) == plain(name)]
    numbered = [int(name) - 1] if name.isdecimal() and 1 <= int(name) <= len(columns) else []
    return exact or loose or numbered


def _listed(columns: Sequence[str]) -> str:
    names = [column[:60] or str(i + 1) for i, column in enumerate(columns[:_LISTED_COLUMNS])]
    return "its columns: " + ", ".join(names) + (", …" if len(columns) > _LISTED_COLUMNS else "")
