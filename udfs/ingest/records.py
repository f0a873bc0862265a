"""From the cells of rows, of any type, to records with their values as written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.inputs import ENTRY, EXIT
from habitus.native.shared.jit import Flags
from habitus.udfs.ingest import labels, numbers, timestamps
from habitus.udfs.ingest.clocks import clock_columns
from habitus.udfs.ingest.labels import NO_VALUE, Missing, is_one_of, tidy, without
from habitus.udfs.ingest.signs import Sign, Signs
from habitus.udfs.ingest.timestamps import Times
from habitus.udfs.shared import arrow
from habitus.udfs.shared.coordinates import are_possible

if TYPE_CHECKING:
    from habitus.ingest.options import Options

IDS = ("user", "user_a", "user_b", "location")
LABELS = (*IDS, "category", "activity", "service", "host", "scene", "cohort", "direction")
# Fields that a row may need. If a `--missing` value leaves it without one, the row is left out and
# not rejected.
_NEEDS = (*IDS, "time", "date", "lat", "lon", "service", "host", "scene", "count")
# The fields that a journey's exit shares with its entry.
_OF_BOTH_ENDS = ("user", "date", "offset")
_DIRECTIONS = {ENTRY: (ENTRY, "in", "up"), EXIT: (EXIT, "out", "down")}

# For each field its column, or the columns that are joined into it.
CellsByField = Mapping[str, list[pa.Array]]
Columns = dict[str, pa.Array]


@dataclass(frozen=True)
class Style:
    """How a file writes its values, beyond what the options say."""

    decimals: numbers.Decimals = numbers.Decimals.POINT
    # Which of "lat" and "exit_lat" are, with their longitude, in ten-millionths of a degree.
    scaled: frozenset[str] = frozenset()
    # The seconds in a unit of the offset column, where the column's name implies it.
    offset_unit_s: float | None = None


@dataclass(frozen=True)
class Values:
    """Parses cells into the columns of `schemas.WRITTEN`. `fields` are those of the whole input."""

    options: Options
    fields: frozenset[str]
    style: Style = Style()

    def of_rows(self, cells: CellsByField, signs: Signs) -> Columns:
        """The text and the parsed value of each field, except the fields of a journey's exit."""
        own = {field: parts for field, parts in cells.items() if not field.startswith("exit_")}
        attributes = own.pop("attributes", None)
        columns = self._of_records(own, signs, None)
        if attributes:
            columns["attributes"] = self._attributes(attributes, signs)
        if "exit_time" in cells:
            columns["direction"] = pa.repeat(ENTRY, len(signs.bits))
        return columns

    def has_exit(self, cells: CellsByField) -> Flags:
        """Which journeys have an exit time or an exit place.

        The same text in both, such as "unknown", is a placeholder for no exit, unless it is all
        digits.
        """
        signs = Signs(len(cells["exit_time"][0]))
        time = self._value("exit_time", cells["exit_time"], signs)
        if "exit_location" not in cells:
            return arrow.numbers(time.is_valid())
        place = self._label("location", cells["exit_location"], signs)
        has_place = pc.and_not(place.is_valid(), is_one_of(place, NO_VALUE))
        found = pc.or_(time.is_valid(), has_place)
        if pa.types.is_string(time.type) and (same := pc.equal(time, place)).true_count:
            found = pc.and_not(found, pc.and_not(same, pc.utf8_is_digit(time)).fill_null(False))
        return arrow.numbers(found)

    def of_exits(self, cells: CellsByField, signs: Signs) -> Columns:
        """Like `of_rows`, for the exits of journeys that have one. Adds the entry's time."""
        unsaid = Signs(len(signs.bits))
        dates = self._value("date", cells["date"], unsaid) if "date" in cells else None
        entry = self._times("time", self._value("time", cells["time"], unsaid), dates, None)
        own = {
            field.removeprefix("exit_"): parts
            for field, parts in cells.items()
            if field.startswith("exit_") or field in _OF_BOTH_ENDS
        }
        signs.bits |= Sign.EXIT
        return self._of_records(own, signs, entry) | {"direction": pa.repeat(EXIT, len(signs.bits))}

    def _of_records(self, cells: CellsByField, signs: Signs, entry: Times | None) -> Columns:
        given = {
            field: (self._label if field in LABELS else self._value)(field, parts, signs)
            for field, parts in cells.items()
        }
        columns = {field: each for field, each in given.items() if pa.types.is_string(each.type)}
        if "direction" in given:
            columns["direction"] = self._directions(given["direction"])
        if "lat" in given and "lon" in given:
            columns |= self._coordinates(given, signs, "exit_" if entry else "")
        if "duration" in given:
            unit_s, decimals = self.options.seconds_per("duration"), self.style.decimals
            length_us = numbers.read_durations_us(given["duration"], unit_s, decimals, signs)
            columns["duration_us"] = arrow.nullable(length_us)
        if "count" in given:
            count = numbers.read_numbers(given["count"], self.style.decimals, signs)
            columns["count_number"] = arrow.nullable(count)
        return columns | (self._clocks(given, signs, entry) if "time" in given else {})

    def _attributes(self, parts: list[pa.Array], signs: Signs) -> pa.Array:
        """A list for each row, with the text of each attribute."""
        texts = pa.concat_arrays([self._label("attribute", [part], signs) for part in parts])
        by_row = np.arange(len(texts)).reshape(len(parts), -1).T.ravel()
        return arrow.as_lists(texts.take(by_row), np.arange(0, len(texts) + 1, len(parts)))

    def _stated(self, field: str, column: pa.Array, signs: Signs) -> pa.Array:
        """The column with null in place of each value of `--missing`."""
        if not any(self.options.missing) or (labels.is_binary(column.type) and field not in LABELS):
            return column
        rows = Missing(self.options.missing).stated_in(column)
        signs.mark(Sign.STATED_MISSING | Sign.STATED_MISSING_NEED * (field in _NEEDS), rows)
        if field == "count":
            signs.mark(Sign.STATED_MISSING_COUNT, rows)
        return without(column, rows)

    def _label(self, field: str, parts: list[pa.Array], signs: Signs) -> pa.Array:
        missing, parts = (
            Missing(self.options.missing),
            [self._stated(field, p, signs) for p in parts],
        )
        if field in IDS:
            return labels.joined([missing.id(p, signs, of_user=field != "location") for p in parts])
        return labels.joined([missing.label(part, signs) for part in parts])

    def _value(self, field: str, parts: list[pa.Array], signs: Signs) -> pa.Array:
        """A time or number field: its typed column if the type suits the field, else tidy text."""
        column, *others = (self._stated(field, part, signs) for part in parts)
        kind = column.type
        is_point = field in ("lat", "lon") and (labels.is_binary(kind) or pa.types.is_struct(kind))
        if others:
            column = pc.binary_join_element_wise(*map(tidy, (column, *others)), " ")
        elif labels.is_numeric(kind):
            return without(column, column.is_null(nan_is_null=True))
        elif is_point or _is_typed_time(field, kind):
            return column
        texts = tidy(column, "NFKC")  # Full-width digits are digits.
        # An empty count means 1, but NULL or NA means unknown, so those stay to be rejected.
        return texts if field == "count" else without(texts, is_one_of(texts, NO_VALUE))

    def _directions(self, column: pa.Array) -> pa.Array:
        """Turn the words for entry and exit into ENTRY and EXIT.

        Any other word is kept, to be rejected later, if the options ask for directions. Otherwise
        it becomes null.
        """
        encoded = pc.dictionary_encode(column)
        options, words = self.options, encoded.dictionary
        lower = pc.utf8_lower(words)
        found = words if options.has_directions else pa.nulls(len(words), pa.string())
        for direction, stated in (ENTRY, options.entry), (EXIT, options.exit):
            usual = _DIRECTIONS[direction] if options.has_directions else [direction]
            fits = is_one_of(lower, [word.strip().lower() for word in stated or usual])
            found = pc.if_else(fits, direction, found)
        return found.take(encoded.indices)

    def _coordinates(self, given: Columns, signs: Signs, prefix: str) -> Columns:
        """`north` and `east` in degrees where valid; `lat` and `lon` as text where they are not."""
        lat, lon = (numbers.read_degrees(given[axis], axis, signs) for axis in ("lat", "lon"))
        if f"{prefix}lat" in self.style.scaled:
            lat, lon = numbers.from_ten_millionths(lat), numbers.from_ten_millionths(lon)
        possible = are_possible(lat, lon)
        is_given = arrow.numbers(pc.or_(given["lat"].is_valid(), given["lon"].is_valid()))
        signs.mark(Sign.LOCATED, possible)
        signs.mark(Sign.BAD_COORDINATES, is_given & ~possible)
        signs.mark(Sign.SWAPPED, are_possible(lon, lat) & ~possible)
        columns = {"north": pa.array(lat, mask=~possible), "east": pa.array(lon, mask=~possible)}
        for axis in "lat", "lon":
            texts = labels.as_text(given[axis].filter(~possible))
            columns[axis] = arrow.look_up(texts, np.where(possible, -1, np.cumsum(~possible) - 1))
        return columns

    def _times(
        self, field: str, column: pa.Array, dates: pa.Array | None, start: Times | None
    ) -> Times:
        """Parse a time column. A bare time of day is put next after `start`, or else on `dates`."""
        times = timestamps.read_times(field, column, dates, self.options)
        if start:
            times = timestamps.on_dates(times, start, after=True)
        if dates is not None:
            times = timestamps.on_dates(times, timestamps.read_dates(dates), after=False)
        return times

    def _clocks(self, given: Columns, signs: Signs, entry: Times | None) -> Columns:
        """The columns for the records' times, offsets and zones."""
        options, dates, size = self.options, given.get("date"), len(signs.bits)
        times = {"entry": entry} if entry else {}
        times["time"] = self._times("exit_time" if entry else "time", given["time"], dates, entry)
        if "end" in given:
            times["end"] = self._times("end", given["end"], dates, times["time"])
        stated_s, zones = np.full(size, np.nan), pa.nulls(size, pa.string())
        if "offset" in given:
            unit_s = options.seconds_per("offset") or self.style.offset_unit_s
            stated_s, zones = numbers.read_offsets(given["offset"], unit_s, signs)
        zone = options.timezone or timestamps.zone_of(given["time"])
        # Coordinates may yet give a zone; and with an offset field, a row that has none is unfit.
        waits = not zone and (options.places or self.fields & {"lat", "exit_lat", "offset"})
        is_final = zones.null_count == size and not waits
        columns = clock_columns(times, stated_s, signs, options, zone=zone, is_final=is_final)
        if zone and not options.timezone:
            signs.bits |= Sign.HAS_OFFSET
            if signs.has(Sign.UNSETTLED).any():
                zones = zones.fill_null(zone)
        for name in {"time", "end"} & given.keys():  # A number is shown only if it is no time.
            if labels.is_numeric(given[name].type) and not times[name].is_dated.all():
                columns[name] = labels.as_text(given[name])
        if signs.has(Sign.UNREADABLE_OFFSET).any():
            columns["offset"] = labels.as_text(given["offset"])
        return columns | {"zone": zones}


def _is_typed_time(field: str, kind: pa.DataType) -> bool:
    is_length = pa.types.is_duration(kind) or (pa.types.is_time(kind) and field != "offset")
    if field in ("duration", "offset"):
        return bool(is_length)
    is_date = pa.types.is_timestamp(kind) or pa.types.is_date(kind)
    return field in ("time", "exit_time", "end", "date") and bool(is_length or is_date)
