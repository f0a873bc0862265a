"""Units of time. Kernels take times as whole microseconds since 1970."""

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
# The number of weekdays. Days count from Monday as 0, so 5 and 6 are the weekend.
WEEKDAYS = 5


def midnight_us(day: date) -> int:
    """The start of `day` on the local clock."""
    return (day - EPOCH).days * DAY_US


def latest_us() -> int:
    """The latest time that ingest accepts: now plus a day, to allow for clocks ahead of UTC."""
    return int(time.time()) * SECOND_US + DAY_US
