"""Numbers as people write them: counts, durations, offsets from UTC, and coordinates."""

from contextlib import suppress
from enum import Enum, auto

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import DAY_US, SECOND_US
from habitus.native.shared.jit import Floats
from habitus.udfs.ingest.labels import holds, is_binary, is_numeric, without
from habitus.udfs.ingest.signs import Sign, Signs
from habitus.udfs.shared.arrow import numbers

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SPACES = "[ '\u2019]"
# For each separator, the numbers in which it can only stand between thousands.
_THOUSANDS = {
    _SPACES: rf"^-?\d{{1,3}}({_SPACES}\d{{3}})+([.,]\d+)?$",
    r"\.": r"^-?\d{1,3}\.\d{3}((\.\d{3})+|(\.\d{3})*,\d+)$",
    ",": r"^-?\d{1,3},\d{3}((,\d{3})+|(,\d{3})*\.\d+)$",
}
_ONE_POINT, _ONE_COMMA = r"^[1-9]\d{0,2}\.\d{3}$", r"^[1-9]\d{0,2},\d{3}$"
_POINT = r"(?i)POINT\s*Z?M?\s*\(\s*(?P<lon>[^\s)]+)\s+(?P<lat>[^\s)]+)"
# pandas takes much else for a duration, such as 1,200 or 12u, and then gives nanoseconds.
_DURATION = (
    r"^(\d+ days?,? )?\d+:\d\d:\d\d(\.\d+)?$|^P(\d+D|(\d+D)?T(\d+[HM]|\d+(\.\d+)?S)+)$"
    r"|^(\d+(\.\d+)? ?(days?|hours?|h|minutes?|min|seconds?|sec|s|ms) ?)+$"
)
_OFFSET = r"^(?:UTC|GMT)?(?P<sign>[+-]?)(?P<hours>\d\d?):?(?P<minutes>\d\d)?$"
_MAX_OFFSET_S, _OFFSET_STEP_S = 14 * 3600, 15 * 60


class Decimals(Enum):
    """A file's decimal mark, which decides whether 1.200 is 1.2 (POINT) or 1200 (COMMA)."""

    POINT = auto()
    COMMA = auto()
    UNKNOWN = auto()


def _fits(texts: pa.Array, pattern: str) -> pa.BooleanArray:
    return pc.match_substring_regex(texts, pattern).fill_null(False)


def read_decimals(column: pa.Array) -> Floats:
    """Each number, with a comma or a point before its decimals; NaN for anything else."""
    if is_numeric(column.type):
        return numbers(column.cast(pa.float64(), safe=False))
    texts = pc.replace_substring(column, ",", ".") if holds(column, b",") else column
    if _fits(texts[:1], _NUMBER).true_count:  # A cast that fails is slow.
        with suppress(pa.ArrowInvalid):
            return numbers(texts.cast(pa.float64()))
    # A minus as typesetters and accountants write it.
    texts = pc.replace_substring_regex(texts, r"^(?:−(.*)|\((.*)\)|(.*\d)-)$", r"-\1\2\3")
    return numbers(pc.if_else(_fits(texts, _NUMBER), texts, None).cast(pa.float64()))


def read_numbers(column: pa.Array, decimals: Decimals, signs: Signs) -> Floats:
    """Parse numbers that may have thousands separators. Marks the signs of their decimal mark.

    An ambiguous number gives NaN: 1,200 always, and 1.200 if `decimals` is UNKNOWN.
    """
    if is_numeric(column.type):
        return read_decimals(column)
    signs.mark(Sign.WHOLE_NUMBER, pc.ascii_is_decimal(column))
    if not holds(column, *(mark.encode() for mark in ".,' \u2019")):
        return read_decimals(column)
    texts, one_point, one_comma = column, _fits(column, _ONE_POINT), _fits(column, _ONE_COMMA)
    signs.mark(Sign.THOUSANDS_OR_DECIMALS, one_point)
    signs.mark(Sign.PADDED_DECIMALS, pc.and_(one_point, pc.ends_with(texts, "0")))
    signs.mark(Sign.DECIMAL_COMMA, pc.and_not(_fits(texts, r"^[^,]*\d,\d+$"), one_comma))
    signs.mark(Sign.DECIMAL_POINT, pc.and_not(_fits(texts, r"^[^.]*\d\.\d+$"), one_point))
    for separator, pattern in _THOUSANDS.items():
        if (grouped := _fits(texts, pattern)).true_count:
            texts = pc.if_else(grouped, pc.replace_substring_regex(texts, separator, ""), texts)
    if decimals == Decimals.COMMA:
        texts = pc.if_else(one_point, pc.replace_substring(texts, ".", ""), texts)
    twofold = pc.or_(one_comma, one_point) if decimals == Decimals.UNKNOWN else one_comma
    signs.mark(Sign.TWO_READINGS, twofold)
    return read_decimals(without(texts, twofold))


def read_durations_us(
    column: pa.Array, unit_s: float | None, decimals: Decimals, signs: Signs
) -> Floats:
    """Durations in microseconds, from numbers, typed durations, or text such as 00:30:00 or PT30M.

    Numbers are in units of `unit_s` seconds, or in seconds if that is None. NaN where unreadable.
    """
    if pa.types.is_duration(column.type) or pa.types.is_time(column.type):
        return microseconds(column)
    length_us = read_numbers(column, decimals, signs) * ((unit_s or 1) * SECOND_US)
    if not unit_s:
        signs.mark(Sign.DURATION_OVER_A_YEAR, length_us > 366 * DAY_US)
    if (
        is_numeric(column.type)
        or not (unread := np.isnan(length_us) & numbers(column.is_valid())).any()
    ):
        return length_us
    texts = column.filter(unread)
    if unit_s in (1, 60):  # In 30:00, the unit is that of the last part.
        whole = r"0:\0" if unit_s == 1 else r"\0:00"
        texts = pc.replace_substring_regex(texts, r"^\d+:\d\d$", whole)
    texts = pc.if_else(_fits(texts, _DURATION), texts, None)
    encoded = texts.dictionary_encode(null_encoding="encode")
    lengths = pd.to_timedelta(encoded.dictionary.to_pylist(), errors="coerce")
    length_us[unread] = (lengths.total_seconds() * SECOND_US).to_numpy()[numbers(encoded.indices)]
    return length_us


def microseconds(column: pa.Array) -> Floats:
    """The microseconds in each typed duration, or since midnight in each typed time of day."""
    ticks = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    return read_decimals(ticks) * {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}[column.type.unit]


def read_offsets(column: pa.Array, unit_s: float | None, signs: Signs) -> tuple[Floats, pa.Array]:
    """Each UTC offset in seconds, or NaN; and each value that names a zone, or null.

    An offset is text such as +05:30, UTC-7 or Z, or a number in units of `unit_s` seconds (minutes
    if None). It must be a multiple of 15 minutes, and within 14 hours.
    """
    zones = pa.nulls(len(column), pa.string())
    if pa.types.is_duration(column.type):
        seconds = microseconds(column) / SECOND_US
    elif is_numeric(column.type):
        seconds = read_decimals(column) * (unit_s or 60)
    else:
        encoded = column.dictionary_encode(null_encoding="encode")
        seconds = _written_offsets_s(encoded.dictionary, unit_s)[numbers(encoded.indices)]
        names = pc.if_else(_fits(encoded.dictionary, "^[A-Z].*/"), encoded.dictionary, None)
        zones = names.take(encoded.indices)
    given = ~numbers(column.is_null(nan_is_null=True))
    possible = (np.abs(seconds) <= _MAX_OFFSET_S) & (np.nan_to_num(seconds) % _OFFSET_STEP_S == 0)
    signs.mark(Sign.HAS_OFFSET, given)
    signs.mark(Sign.UNREADABLE_OFFSET, given & ~possible & numbers(zones.is_null()))
    if not unit_s and not possible.all() and not pa.types.is_duration(column.type):
        signs.mark(Sign.IMPOSSIBLE_OFFSET, ~possible & ~np.isnan(read_decimals(column)))
    return np.where(possible, seconds, np.nan), zones


def _written_offsets_s(texts: pa.Array, unit_s: float | None) -> Floats:
    seconds = read_decimals(texts) * (unit_s or 60)
    # With no stated unit, +0530 is hours and minutes, not 530 minutes.
    like_a_clock = np.isnan(seconds) | (numbers(_fits(texts, r"^[+-]\d{4}$")) & (not unit_s))
    return np.where(like_a_clock, clock_offsets_s(texts), seconds)


def clock_offsets_s(texts: pa.Array) -> Floats:
    """The seconds of each offset that is written as hours and minutes, or as Z."""
    parts = pc.extract_regex(pc.replace_substring_regex(texts, "^(Z|UTC|GMT)$", "0"), _OFFSET)
    sign, hours, minutes = parts.flatten()
    seconds = read_decimals(hours) * 3600 + np.nan_to_num(read_decimals(minutes)) * 60
    return np.where(numbers(_fits(sign, "-")), -seconds, seconds)


def read_degrees(column: pa.Array, axis: str, signs: Signs) -> Floats:
    """The "lat" or "lon" in degrees, from numbers or from points as WKT, WKB or GeoArrow."""
    if pa.types.is_struct(column.type) and {"x", "y"} <= {part.name for part in column.type}:
        return read_decimals(pc.struct_field(column, "y" if axis == "lat" else "x"))
    if is_binary(column.type):
        import shapely

        shapes = shapely.from_wkb(numbers(column), on_invalid="ignore")
        shapes[shapely.is_empty(shapes)] = None
        return np.asarray((shapely.get_y if axis == "lat" else shapely.get_x)(shapes), float)
    if not is_numeric(column.type):
        if holds(column, b"("):
            column = pc.coalesce(pc.struct_field(pc.extract_regex(column, _POINT), axis), column)
        if holds(column, "°".encode()):
            column = pc.utf8_rtrim(column, "° ")
        if holds(column, b","):
            signs.mark(Sign.DECIMAL_COMMA, pc.match_substring(column, ","))
    return read_decimals(column)


def from_ten_millionths(values: Floats) -> Floats:
    """Degrees from Google's E7 numbers, of which some exports wrote negative ones as unsigned."""
    return np.where(values > 2**31, values - 2**32, values) / 1e7
