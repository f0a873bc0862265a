"""Signs: named tests of a row, such as "parses only day-first".

They are counted for each file, to decide what no single row can, such as the order of day and
month.
"""

from enum import IntFlag, auto

import numpy as np
import pyarrow as pa

from habitus.native.shared.jit import Flags
from habitus.udfs.shared.arrow import numbers


class Sign(IntFlag):
    """The facts that reading can note about a record. Each is a bit of the column `signs`."""

    # Which orders give a valid date, for one such as 03/04/2012 or 03/04/12.
    ONLY_MONTH_FIRST = auto()
    ONLY_DAY_FIRST = auto()
    EITHER_FIRST = auto()
    YEAR_MAY_LEAD = auto()
    YEAR_CANNOT_LEAD = auto()

    # What the time field holds. SMALL_NUMBER is a number too small to be a Unix time.
    DATE_TIME = auto()
    DATE_ONLY = auto()
    CLOCK_ONLY = auto()
    SMALL_NUMBER = auto()

    # What is written with the time: no zone, UTC, or another offset.
    ZONELESS = auto()
    IN_UTC = auto()
    NOT_IN_UTC = auto()
    # An offset field, or the zone of a typed column, gives the record's local clock.
    HAS_OFFSET = auto()
    # The offset field holds neither a valid offset nor a zone's name.
    UNREADABLE_OFFSET = auto()
    # The offset is a number with no stated unit, and is not valid as minutes.
    IMPOSSIBLE_OFFSET = auto()
    # The instant or the local offset cannot be known until all the rows have been seen.
    UNSETTLED = auto()

    DURATION_OVER_A_YEAR = auto()
    # Numbers such as "45", "45,5" and "45.5", which show the file's decimal mark.
    WHOLE_NUMBER = auto()
    DECIMAL_COMMA = auto()
    DECIMAL_POINT = auto()
    # A number such as 1.200, whose value depends on the file's decimal mark.
    THOUSANDS_OR_DECIMALS = auto()
    # A number that stays ambiguous: 1,200, or 1.200 where the decimal mark is unknown.
    TWO_READINGS = auto()
    # A THOUSANDS_OR_DECIMALS number that ends in a zero.
    PADDED_DECIMALS = auto()

    # The coordinates are valid; or they are given and are not valid.
    LOCATED = auto()
    BAD_COORDINATES = auto()
    # The coordinates are impossible, but would be possible the other way round.
    SWAPPED = auto()

    # An id such as 6.33597E+15.
    ROUNDED_ID = auto()
    # An id such as 7.0, which is read as 7.
    FLOAT_ID = auto()
    # An id such as -1 or -999, which may mean that there is none.
    MARKER_USER = auto()
    MARKER_PLACE = auto()
    # Any other id that begins with a minus.
    NEGATIVE_USER = auto()
    NEGATIVE_PLACE = auto()

    # A label such as NULL was taken for a missing value.
    MISSING_WORD = auto()
    # A value of --missing was found: in any field, in one that the row may need, or in the count.
    STATED_MISSING = auto()
    STATED_MISSING_NEED = auto()
    STATED_MISSING_COUNT = auto()

    # The record is a journey's exit: the second record made from its row.
    EXIT = auto()
    # A quoted field covers several lines.
    SPANS_LINES = auto()
    # The record's file has no activity column, so the taxonomy has to supply the activity.
    UNTYPED = auto()


class Signs:
    """The signs of each row of a batch, as bits."""

    def __init__(self, size: int) -> None:
        self.bits = np.zeros(size, np.int64)

    def mark(self, sign: Sign, rows: Flags | pa.BooleanArray) -> None:
        flags = numbers(rows.fill_null(False)) if isinstance(rows, pa.Array) else rows
        if flags.any():
            np.bitwise_or(self.bits, int(sign), out=self.bits, where=flags)

    def has(self, sign: Sign) -> Flags:
        """Which rows show any of these signs."""
        found: Flags = self.bits & int(sign) != 0
        return found
