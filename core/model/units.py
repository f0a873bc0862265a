"""Times reach kernels as whole microseconds since 1970."""

import time
from datetime import date

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US
EPOCH = date(1970, 1, 1)
# 1970 began on a Thursday.
FIRST_MONDAY_US = 4 * DAY_US
WEEK_HOURS = 168
# Saturday and Sunday are the last days of the week.
WEEKDAYS = 5


def midnight_us(day: date) -> int:
    """The start of `day` on the local clock."""
    return (day - EPOCH).days * DAY_US


def latest_us() -> int:
    """The last time that is not in the future. A day's grace covers clocks ahead of UTC."""
    return int(time.time()) * SECOND_US + DAY_US
