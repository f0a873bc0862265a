"""Parses dates and times with no format given, each text independently of the others.

A text is cut into tokens: numbers and words. The time of day is the numbers joined by colons, a
signed number after it is the offset, and what remains is the date. In a packed form such as
20120403T1809, the count of digits tells the date from the time.
"""

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.jit import Ints, as_int, kernel

Bytes = NDArray[np.uint8]

MISSING = -(2**63)
NO_OFFSET = -(2**31)
# The form of a text: what it turned out to hold.
UNREADABLE, DATE_TIME, DATE_ONLY, CLOCK_ONLY = range(4)

# Whether a date such as 12/04/03 could also begin with its year.
FULL_YEAR, YEAR_MAY_LEAD, YEAR_CANNOT_LEAD = range(3)

_SECOND_US = 1_000_000
_DAY_US = 86_400 * _SECOND_US
_MAX_TOKENS, _MAX_LETTERS, _MAX_DIGITS = 16, 12, 18
# The columns of the array `tokens`: a token's value, its count of digits, and the separator before
# it (0 for none). A word has 0 digits, and its value is its letters read in base 27.
_VALUE, _DIGITS, _BEFORE = range(3)
_COLON, _DOT, _COMMA, _PLUS, _MINUS, _SPACE, _ZERO = b":.,+- 0"
_SEPARATORS = np.array(list(b":.,+- /_"))


def _words(text: str) -> Ints:
    """The token value of each lower-case word in `text`."""

    def value(word: str) -> int:
        return sum((ord(letter) - 96) * 27**place for place, letter in enumerate(word[::-1]))

    return np.array([value(word) for word in text.split()])


_MONTHS = _words(
    "jan feb mar apr may jun jul aug sep oct nov dec "
    "january february march april may june july august september october november december "
    "jan feb mar apr may jun jul aug sept"
)
_FILLERS = _words(
    "mon tue tues wed thu thur thurs fri sat sun "
    "monday tuesday wednesday thursday friday saturday sunday t at st nd rd th"
)
_UTC = _words("z utc gmt")
_AM, _PM = _words("am pm").tolist()


@kernel
def _tokenize(text: Bytes, tokens: Ints) -> int:
    """Fill `tokens` from the text, and return their number; 0 if the text cannot be a time."""
    count, at, before = 0, 0, _SPACE
    while at < len(text):
        value, start = 0, at
        while at < len(text) and _ZERO <= text[at] <= _ZERO + 9 and at - start < _MAX_DIGITS:
            value = value * 10 + as_int(text[at]) - _ZERO
            at += 1
        digits = at - start
        while not digits and at < len(text) and 97 <= text[at] | 32 <= 122:
            if at - start == _MAX_LETTERS:
                return 0
            value = value * 27 + as_int(text[at] | 32) - 96
            at += 1
        if at == start:
            # Punctuation at either end, or after a mark other than a dot, means that a number is
            # missing.
            is_stray = not count or at + 1 == len(text) or before not in (0, _SPACE, _DOT)
            if text[at] not in _SEPARATORS or (text[at] != _SPACE and is_stray):
                return 0
            before = as_int(text[at])
            at += 1
        elif count == _MAX_TOKENS:
            return 0
        else:
            tokens[count, _VALUE], tokens[count, _DIGITS] = value, digits
            tokens[count, _BEFORE] = before
            count += 1
            before = 0
    return count


@kernel
def _follows(tokens: Ints, count: int, at: int, separator: int) -> bool:
    """Whether token `at` is a number that comes straight after `separator`."""
    return bool(at < count and tokens[at, _DIGITS] > 0 and tokens[at, _BEFORE] == separator)


@kernel
def _date_us(year: int, month: int, day: int) -> int:
    """Microseconds from 1970 to the date's midnight; MISSING if there is no such date."""
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    length = 28 + leap if month == 2 else 30 + (month + month // 8) % 2
    if not (1 <= year <= 9999 and 1 <= month <= 12 and 1 <= day <= length):
        return MISSING
    year -= month <= 2  # Years start in March here, so that the leap day comes last.
    days = year * 365 + year // 4 - year // 100 + year // 400
    return (days + (153 * ((month + 9) % 12) + 2) // 5 + day - 719_469) * _DAY_US


@kernel
def _dates_us(parts: Ints, count: int, month: int) -> tuple[int, int]:
    """The date in microseconds, read month first and read day first; MISSING where not valid.

    `parts` has the value and digit count of each of the date's `count` numbers. `month` is 1 to 12
    if the text named a month, else 0.
    """
    a, b, c = parts[0, _VALUE], parts[1, _VALUE], parts[2, _VALUE]
    year_first = parts[0, _DIGITS] == 4
    year_digits = parts[count - 1, _DIGITS]
    century = 0
    if year_digits == 2:
        century = 2000 if parts[count - 1, _VALUE] < 70 else 1900
    date_us = MISSING
    # Only a year is long, and it is never in the middle.
    if (count == 3 and parts[1, _DIGITS] > 2) or (count > 1 and year_first and year_digits > 2):
        return date_us, date_us
    if month and count == 2 and year_first:
        date_us = _date_us(a, month, b)
    elif month and count == 2 and year_digits in (2, 4):
        date_us = _date_us(century + b, month, a)
    elif not month and count == 1 and year_digits == 8:
        date_us = _date_us(a // 10_000, a // 100 % 100, a % 100)
    elif not month and count == 3 and year_first:
        date_us = _date_us(a, b, c)
    elif not month and count == 3 and year_digits in (2, 4):
        return _date_us(century + c, a, b), _date_us(century + c, b, a)
    return date_us, date_us


@kernel
def _year_may_lead(parts: Ints, latest_us: int) -> bool:
    """Whether the three numbers are also valid as yy/mm/dd, on a date up to `latest_us`."""
    year = parts[0, _VALUE] + (2000 if parts[0, _VALUE] < 70 else 1900)
    date_us = _date_us(year, parts[1, _VALUE], parts[2, _VALUE])
    return bool(parts[0, _DIGITS] == 2 and MISSING < date_us <= latest_us)


@kernel
def _clock_us(tokens: Ints, count: int, at: int) -> tuple[int, int]:
    """The time of day that starts at token `at` (or MISSING), and the token after it."""
    digits, fraction_us = tokens[at, _DIGITS], 0
    if digits > 2:  # 1809 or 180900
        packed = tokens[at, _VALUE] * (100 if digits == 4 else 1)
        hour, minute, second = packed // 10_000, packed // 100 % 100, packed % 100
        valid, has_seconds = hour < 24, digits == 6
        at += 1
    else:
        hour, minute, second = tokens[at, _VALUE], tokens[at + 1, _VALUE], 0
        valid, has_seconds = tokens[at + 1, _DIGITS] <= 2, _follows(tokens, count, at + 2, _COLON)
        at += 2
        if has_seconds:
            second = tokens[at, _VALUE]
            at += 1
    if has_seconds and (_follows(tokens, count, at, _DOT) or _follows(tokens, count, at, _COMMA)):
        fraction_us = tokens[at, _VALUE] * 10 ** max(6 - tokens[at, _DIGITS], 0)
        fraction_us //= 10 ** max(tokens[at, _DIGITS] - 6, 0)
        at += 1
    if at < count and not tokens[at, _DIGITS] and tokens[at, _VALUE] in (_AM, _PM):
        valid &= 1 <= hour <= 12
        hour = hour % 12 + 12 * (tokens[at, _VALUE] == _PM)
        at += 1
    # Timetables write the small hours of a service day as 24:00 to 47:59.
    if not (valid and hour < 48 and minute < 60 and second <= 60):
        return MISSING, at
    return ((hour * 60 + minute) * 60 + second) * _SECOND_US + fraction_us, at


@kernel
def _offset_s(tokens: Ints, count: int, at: int) -> tuple[int, int]:
    """The offset that starts at token `at` (or NO_OFFSET), and the token after it."""
    offset_s = NO_OFFSET
    if at < count and not tokens[at, _DIGITS] and tokens[at, _VALUE] in _UTC:
        offset_s = 0
        at += 1
    west = _follows(tokens, count, at, _MINUS)
    if not (west or _follows(tokens, count, at, _PLUS)):
        return offset_s, at
    hours, minutes, after = tokens[at, _VALUE], 0, at + 1
    if tokens[at, _DIGITS] == 4:
        hours, minutes = divmod(hours, 100)
    elif _follows(tokens, count, after, _COLON):
        minutes = tokens[after, _VALUE]
        after += 1
    if hours > 14 or minutes > 59 or tokens[at, _DIGITS] not in (1, 2, 4):
        return offset_s, at
    return (hours * 3600 + minutes * 60) * (-1 if west else 1), after


@kernel
def _read(tokens: Ints, count: int, parts: Ints, latest_us: int) -> tuple[int, int, int, int, int]:
    """Parse one text's tokens into the five values of `read_times`. `parts` is scratch space."""
    nothing = (UNREADABLE, MISSING, MISSING, NO_OFFSET, FULL_YEAR)
    clock_us, offset_s = MISSING, NO_OFFSET
    month = numbers = at = 0
    while at < count:
        value, digits = tokens[at, _VALUE], tokens[at, _DIGITS]
        if at == 0 and digits in (12, 14) and value // 10 ** (digits - 2) in (19, 20):
            # 20120403180900. As a Unix time it would be before 1990 or centuries ahead.
            digits -= 8
            parts[0, _VALUE], parts[0, _DIGITS], numbers = value // 10**digits, 8, 1
            tokens[0, _VALUE], tokens[0, _DIGITS] = value % 10**digits, digits
        is_packed_clock = numbers == 1 and parts[0, _DIGITS] == 8 and digits in (4, 6)
        # In 14JUN24:08:15:00 the first of four numbers ends the date.
        is_fourfold = _follows(tokens, count, at + 2, _COLON) and _follows(
            tokens, count, at + 3, _COLON
        )
        ends_date = is_fourfold and tokens[at, _BEFORE] != _SPACE
        is_clock = digits <= 2 and _follows(tokens, count, at + 1, _COLON) and not ends_date
        if not digits:
            if value in _MONTHS and not month:
                month = as_int(np.argmax(value == _MONTHS)) % 12 + 1
            elif value not in _FILLERS:
                return nothing
            at += 1
        elif is_packed_clock or is_clock:
            if clock_us != MISSING:
                return nothing
            clock_us, at = _clock_us(tokens, count, at)
            if clock_us == MISSING:
                return nothing
            offset_s, at = _offset_s(tokens, count, at)
        elif numbers == len(parts) or digits not in (1, 2, 4, 8) or tokens[at, _BEFORE] == _COLON:
            return nothing
        else:
            parts[numbers, _VALUE], parts[numbers, _DIGITS] = value, digits
            numbers += 1
            at += 1
    if not numbers:
        bare = (CLOCK_ONLY, clock_us, clock_us, offset_s, FULL_YEAR)
        return nothing if month or clock_us == MISSING else bare
    month_first, day_first = _dates_us(parts, numbers, month)
    if month_first == MISSING and day_first == MISSING:
        return nothing
    year = FULL_YEAR
    if numbers == 3 and parts[0, _DIGITS] <= 2 and parts[2, _DIGITS] == 2:
        year = YEAR_MAY_LEAD if _year_may_lead(parts, latest_us) else YEAR_CANNOT_LEAD
    if clock_us == MISSING:
        return DATE_ONLY, month_first, day_first, NO_OFFSET, year
    month_first += clock_us * (month_first != MISSING)
    day_first += clock_us * (day_first != MISSING)
    return DATE_TIME, month_first, day_first, offset_s, year


@kernel
def read_times(text: Bytes, bounds: Ints, latest_us: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """Parse each text i, whose bytes are `text[bounds[i]:bounds[i + 1]]`. O(bytes).

    Returns five arrays with an element for each text: the form, such as DATE_TIME; the clock read
    month first; the clock read day first; the offset in seconds, or NO_OFFSET; and FULL_YEAR,
    YEAR_MAY_LEAD or YEAR_CANNOT_LEAD.

    Clocks are microseconds since 1970 as written, before any offset (since midnight for
    CLOCK_ONLY), or MISSING. The two readings differ only for dates like 03/04/2012. A two-digit
    year may lead only if that gives a date up to `latest_us`.
    """
    n = len(bounds) - 1
    form, year, offset_s = np.empty(n, np.int8), np.empty(n, np.int8), np.empty(n, np.int32)
    month_first, day_first = np.empty(n, np.int64), np.empty(n, np.int64)
    tokens = np.zeros((_MAX_TOKENS + 1, 3), np.int64)
    parts = np.zeros((3, 2), np.int64)
    for i in range(n):
        count = _tokenize(text[bounds[i] : bounds[i + 1]], tokens)
        found = _read(tokens, count, parts, latest_us)
        form[i], month_first[i], day_first[i], offset_s[i], year[i] = found
    return form, month_first, day_first, offset_s, year
