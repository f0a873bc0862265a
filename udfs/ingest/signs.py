"""Named tests of a row. They are counted for each file, to settle what no single row can."""

from enum import IntFlag, auto

import numpy as np
import pyarrow as pa

from habitus.native.shared.jit import Flags
from habitus.udfs.shared.arrow import numbers


class Sign(IntFlag):
    # A date such as 03/04/2012, or 03/04/12.
    ONLY_MONTH_FIRST = auto()
    ONLY_DAY_FIRST = auto()
    EITHER_FIRST = auto()
    YEAR_MAY_LEAD = auto()
    YEAR_CANNOT_LEAD = auto()

    # What the time is.
    DATE_TIME = auto()
    DATE_ONLY = auto()
    CLOCK_ONLY = auto()
    SMALL_NUMBER = auto()

    # What is written with it: no zone, UTC, or another offset.
    ZONELESS = auto()
    IN_UTC = auto()
    NOT_IN_UTC = auto()
    # An offset field, or the zone of a typed column, gives its local clock.
    HAS_OFFSET = auto()
    UNREADABLE_OFFSET = auto()
    IMPOSSIBLE_OFFSET = auto()
    # Its instant or its local clock waits for what all the rows show.
    UNSETTLED = auto()

    DURATION_OVER_A_YEAR = auto()
    # A number such as 45, 45,5 or 45.5; one such as 1.200, which those explain; and one that they
    # do not.
    WHOLE_NUMBER = auto()
    DECIMAL_COMMA = auto()
    DECIMAL_POINT = auto()
    THOUSANDS_OR_DECIMALS = auto()
    TWO_READINGS = auto()
    # The first of those two, ending in a zero.
    PADDED_DECIMALS = auto()

    LOCATED = auto()
    BAD_COORDINATES = auto()
    # The coordinates are impossible, but would be possible the other way round.
    SWAPPED = auto()

    # Ids such as 6.33597E+15; 7.0; -1 or -999; and any other below zero.
    ROUNDED_ID = auto()
    FLOAT_ID = auto()
    MARKER_USER = auto()
    MARKER_PLACE = auto()
    NEGATIVE_USER = auto()
    NEGATIVE_PLACE = auto()

    # A label such as NULL; a value of --missing; and that in a field which a row needs, and in
    # the count.
    MISSING_WORD = auto()
    STATED_MISSING = auto()
    STATED_MISSING_NEED = auto()
    STATED_MISSING_COUNT = auto()

    # The second record of a journey's row.
    EXIT = auto()
    SPANS_LINES = auto()
    # Its file gives no activity, so that the taxonomy has to.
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
