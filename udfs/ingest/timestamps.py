"""Parses cells as times. The zone and the order of day and month are decided later."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import DAY_US, SECOND_US, latest_us
from habitus.model.zones import is_zone
from habitus.native.ingest import times as kernels
from habitus.native.ingest.times import CLOCK_ONLY, DATE_ONLY, DATE_TIME, MISSING, UNREADABLE
from habitus.native.shared.jit import Flags, Floats, Ints
from habitus.udfs.ingest.labels import as_text, is_numeric
from habitus.udfs.ingest.numbers import clock_offsets_s, microseconds, read_decimals
from habitus.udfs.shared.arrow import numbers, text_bytes

if TYPE_CHECKING:
    from habitus.ingest.options import Options

# The form of a number that is too small to be a Unix time.
SMALL_NUMBER = max(UNREADABLE, DATE_TIME, DATE_ONLY, CLOCK_ONLY) + 1
_MIN_UNIX_US, _MAX_CLOCK_US = 1e14, 2.5e17
# The ranges of numbers that are read as yyyymmddHHMM and yyyymmddHHMMSS.
_PACKED_TIMES = (19e10, 21e10), (19e12, 21e12)
_UTC = ("UTC", "Etc/UTC", "utc", "Z", "GMT", "Etc/GMT", "+00:00")


@dataclass(frozen=True)
class Times:
    """A column of parsed times, as arrays with an element for each row.

    `form` says what the cell held, such as DATE_TIME or CLOCK_ONLY. `month_first` and `day_first`
    are its two readings, in microseconds since 1970 as written, before any offset (since midnight
    for CLOCK_ONLY). A reading that is not valid is MISSING.
    """

    form: Ints
    month_first: Ints
    day_first: Ints
    # The offset that was written with the time: 0 for an instant, NaN for none.
    offset_s: Floats
    # FULL_YEAR, YEAR_MAY_LEAD or YEAR_CANNOT_LEAD: whether a date such as 12/04/03 may be yy/mm/dd.
    year: Ints

    @classmethod
    def of(cls, form: int | Ints, clock_us: Ints, offset_s: float | Floats = np.nan) -> Times:
        """Times with one reading."""
        forms = np.where(clock_us == MISSING, np.int8(UNREADABLE), np.asarray(form, np.int8))
        offsets = np.full(len(clock_us), offset_s, float)
        return cls(forms, clock_us, clock_us, offsets, np.zeros(len(clock_us), np.int8))

    @property
    def is_dated(self) -> Flags:
        dated: Flags = (self.form == DATE_TIME) | (self.form == DATE_ONLY)
        return dated

    def where(self, rows: Flags, other: Times) -> Times:
        """With the times of `other` in these rows."""
        pairs = zip(vars(other).values(), vars(self).values(), strict=True)
        return Times(*(np.where(rows, theirs, ours) for theirs, ours in pairs))


def zone_of(column: pa.Array) -> str | None:
    """The zone of a typed column, unless it is UTC, which says nothing of the local clock."""
    zone: str | None = getattr(column.type, "tz", None)
    return zone if zone and zone not in _UTC and is_zone(zone) else None


def read_dates(column: pa.Array) -> Times:
    """Parse the `date` field, which dates the times that have only a time of day."""
    if zone_of(column):  # Its midnight is on the day before in UTC, or the day after.
        column = pa.array(column.to_pandas().dt.tz_localize(None))
    return _typed(column) if pa.types.is_temporal(column.type) else parse(as_text(column))


def read_times(field: str, column: pa.Array, dates: pa.Array | None, options: Options) -> Times:
    """Parse a column of typed times, numbers or tidy texts.

    A time of day with no date stays CLOCK_ONLY, until `on_dates` gives it one.
    """
    if pa.types.is_temporal(column.type):
        return _typed(column, in_utc=options.clock != "local" or bool(zone_of(column)))
    if options.time_format:
        days = None if dates is None else as_text(dates)
        return _by_format(as_text(column), days, options.time_format, is_end=field != "time")
    unit_s = options.seconds_per(field) or options.seconds_per("time")
    is_count = bool(options.origin or unit_s)
    if is_numeric(column.type):
        values = read_decimals(column)
        counted = _counted(values, unit_s, options, has_date=dates is not None)
        is_packed = np.any([(low <= values) & (values < high) for low, high in _PACKED_TIMES], 0)
        if is_count or not is_packed.any():
            return counted
        return counted.where(is_packed, parse(as_text(column)))
    written = parse(column)
    if not (is_count or (written.form == UNREADABLE).any()):
        return written
    values = read_decimals(column)
    is_number = ~np.isnan(values) & (is_count | (written.form == UNREADABLE))
    return written.where(is_number, _counted(values, unit_s, options, has_date=dates is not None))


def on_dates(times: Times, days: Times, *, after: bool) -> Times:
    """Give a date to each time that is only a time of day: the date of its row in `days`.

    With `after`, take the first such time at or after the row's time in `days`, as for an end that
    falls after midnight.
    """
    if not (is_bare := (times.form == CLOCK_ONLY) & days.is_dated).any():
        return times

    def clock_us(start: Ints) -> Ints:
        own = times.month_first
        found = start + (own - start) % DAY_US if after else start - start % DAY_US + own
        return np.where(start == MISSING, MISSING, found)

    inherits = np.isnan(times.offset_s) & after
    dated = Times(
        np.full_like(times.form, DATE_TIME),
        clock_us(days.month_first),
        clock_us(days.day_first),
        np.where(inherits, days.offset_s, times.offset_s),
        days.year,
    )
    return times.where(is_bare, dated)


def parse(texts: pa.Array) -> Times:
    """Parse texts with no format given: see `native.ingest.times`."""
    form, month_first, day_first, offset_s, year = kernels.read_times(
        *text_bytes(texts.fill_null("")), latest_us()
    )
    offsets = np.where(offset_s == kernels.NO_OFFSET, np.nan, offset_s)
    return Times(form, month_first, day_first, offsets, year)


def _whole_us(values: Floats) -> Ints:
    return np.where(np.abs(values) < _MAX_CLOCK_US, np.rint(values), MISSING).astype(np.int64)


def _typed(column: pa.Array, *, in_utc: bool = False) -> Times:
    """The times in a temporal column. With `in_utc`, timestamps that have a zone are instants."""
    if pa.types.is_time(column.type) or pa.types.is_duration(column.type):
        return Times.of(CLOCK_ONLY, _whole_us(microseconds(column)))
    zone = getattr(column.type, "tz", None)
    clock_us = column.cast(pa.timestamp("us", zone), safe=False).view(pa.int64())
    form = DATE_ONLY if pa.types.is_date(column.type) else DATE_TIME
    return Times.of(form, numbers(clock_us.fill_null(MISSING)), 0 if zone and in_utc else np.nan)


def _counted(values: Floats, unit_s: float | None, options: Options, *, has_date: bool) -> Times:
    """Times that are numbers: from `--origin`, from the row's date, or since 1970."""
    if options.origin or unit_s:
        elapsed_us = values * ((unit_s or 1) * SECOND_US)
    else:  # Between 1990 and now, each unit has a range of its own.
        ranges = [values < 1e11, values < 1e14, values < 1e17]
        elapsed_us = values * np.select(ranges, [1e6, 1e3, 1.0], 1e-3)
    if unit_s and unit_s >= 3600:  # A spreadsheet's days are not exact to the microsecond.
        elapsed_us = np.rint(elapsed_us / SECOND_US) * SECOND_US
    clock_us = _whole_us(elapsed_us)
    if options.origin:
        origin_us = np.datetime64(options.origin, "us").astype(np.int64)
        return Times.of(DATE_TIME, np.where(clock_us == MISSING, MISSING, clock_us + origin_us))
    is_unix = elapsed_us >= _MIN_UNIX_US
    form = np.where(is_unix, DATE_TIME, CLOCK_ONLY if has_date and unit_s else SMALL_NUMBER)
    return Times.of(form, clock_us, np.where(is_unix & (options.clock != "local"), 0, np.nan))


def _by_format(texts: pa.Array, dates: pa.Array | None, pattern: str, *, is_end: bool) -> Times:
    """Parse by `--time-format`, which may describe the text alone, or the date and the text."""
    alone = parse_as(texts, pattern)
    if dates is None:
        return alone
    whole = parse_as(pc.binary_join_element_wise(dates, texts, " "), pattern)
    is_read = (alone.form == UNREADABLE) & (whole.form != UNREADABLE)
    if is_end:  # It keeps its clock alone, as it may fall on the day after its row's date.
        whole = replace(Times.of(CLOCK_ONLY, whole.month_first % DAY_US), offset_s=whole.offset_s)
    return alone.where(is_read, whole)


def parse_as(texts: pa.Array, pattern: str) -> Times:
    """Each text by a pattern in strftime's notation."""
    offset_s: float | Floats = 0 if re.search("%Z|Z$", pattern) else np.nan
    if "%z" in pattern:  # pandas keeps no offsets where they differ, so they are cut out first.
        head, _, tail = pattern.partition("%z")
        rest = re.sub("%.", ".+", re.escape(tail).replace("\\ ", " "))
        around = rf"^(?P<head>.*)(?P<offset>Z|[+-]\d\d(?::?\d\d)?)(?P<tail>{rest})$"
        before, offsets, after = pc.extract_regex(texts, around).flatten()
        texts, pattern = pc.binary_join_element_wise(before, after, ""), head + tail
        offset_s = clock_offsets_s(offsets)
    times = pd.to_datetime(texts.to_pandas(), format=pattern, errors="coerce", utc=True)
    clock_us = times.dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64)
    if re.search("%[dj]", pattern):
        return Times.of(DATE_TIME, clock_us, offset_s)
    return Times.of(CLOCK_ONLY, np.where(clock_us == MISSING, MISSING, clock_us % DAY_US), offset_s)
