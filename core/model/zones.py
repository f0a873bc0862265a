"""The names of time zones. Their rules come from pytz, on every engine and in memory."""

import re

import pytz

from habitus.model.errors import unknown

_FIXED_OFFSET = re.compile(r"[+-](0\d|1[0-4]):[0-5]\d")


def is_zone(name: str) -> bool:
    """Whether `name` is a time zone's name, or an offset such as +05:30."""
    return bool(_FIXED_OFFSET.fullmatch(name)) or name in pytz.all_timezones_set


def require_zone(zone: str | None) -> None:
    if zone and not is_zone(zone):
        raise unknown("time zone", zone, pytz.all_timezones)
