"""The names of time zones. Their rules come from pytz, on every engine and in memory."""

import re

import pytz

from habitus.model.errors import unknown

_FIXED_OFFSET = re.compile(r"[+-](0\d|1[0-4]):[0-5]\d")


def region_zones() -> list[str]:
    """The zones that are named like Europe/London."""
    return [name for name in pytz.all_timezones if "/" in name]


def require_zone(zone: str | None) -> None:
    """Refuse what is neither a zone's name nor an offset such as +05:30."""
    if zone and not _FIXED_OFFSET.fullmatch(zone) and zone not in pytz.all_timezones_set:
        raise unknown("time zone", zone, pytz.all_timezones)
