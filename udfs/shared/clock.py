"""The rules of the local clock, for ingest, for DataFrames and for tables in memory.

Times are microseconds and offsets are seconds. Both are floats, with NaN for none.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from habitus.model.units import DAY_US, SECOND_US
from habitus.model.zones import is_zone

Floats = NDArray[np.float64]

# Zones' rules are looked up between 1685 and 2255.
_MAX_SECONDS = 9e9


def settle(
    clock_us: Floats,
    written_s: Floats,
    stated_s: Floats,
    zone: str | None,
    not_before_us: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Each time's UTC instant and its local offset from UTC, from the time as it was written.

    `clock_us` is the date and time as written, ignoring any offset. `written_s` is the offset that
    was written with it: 0 for a UTC instant, NaN for a time with no zone. `stated_s` is the local
    offset where the input gives it separately. `not_before_us` decides which instant is meant by a
    time that occurs twice when clocks go back: see `_offsets_of_clock`.

    A time with no zone is read as local time. The local offset is `stated_s`, or else that of
    `zone`. With neither, it is 0 for a time with no zone, and NaN for any other.
    """
    known_s = _first_of(written_s, stated_s)
    if zone is None:
        instant_us = clock_us - np.nan_to_num(known_s) * SECOND_US
        return instant_us, _first_of(stated_s, np.where(np.isnan(written_s), 0.0, np.nan))
    if np.isnan(known_s).any():
        known_s = _first_of(known_s, _offsets_of_clock(clock_us, zone, not_before_us))
    instant_us = clock_us - known_s * SECOND_US
    return instant_us, _first_of(stated_s, _offsets_at(instant_us, zone))


def settle_columns(
    clock_us: pd.Series,
    written_s: pd.Series,
    stated_s: pd.Series,
    not_before_us: pd.Series,
    zone: pd.Series,
) -> pd.DataFrame:
    """`settle`, where each row has a zone of its own or none. An unknown zone gives no offset."""
    codes, zones = pd.factorize(zone)
    found = np.empty((2, len(codes)))
    for code in np.unique(codes):
        own = codes == code
        clock, written, stated, not_before = (
            column.to_numpy(float)[own] for column in (clock_us, written_s, stated_s, not_before_us)
        )
        name = zones[code] if code >= 0 else None
        known = name is None or is_zone(name)
        found[:, own] = settle(clock, written, stated, name if known else None, not_before)
        found[1, own & (not known)] = np.nan
    return pd.DataFrame({"instant_us": found[0], "offset_s": found[1]})


def _first_of(preferred: Floats, otherwise: Floats) -> Floats:
    return np.where(np.isnan(preferred), otherwise, preferred)


def _offsets_at(instant_us: Floats, zone: str) -> Floats:
    """The zone's offset from UTC, in seconds, at each UTC instant."""
    seconds = np.floor(np.nan_to_num(instant_us) / SECOND_US).clip(-_MAX_SECONDS, _MAX_SECONDS)
    instants = pd.DatetimeIndex(seconds.astype(np.int64).view("datetime64[s]"), tz="UTC")
    offsets: Floats = instants.tz_convert(zone).tz_localize(None).asi8 - seconds
    return offsets


def _offsets_of_clock(clock_us: Floats, zone: str, not_before_us: Floats | None) -> Floats:
    """The zone's offset from UTC, in seconds, at each reading of its local clock.

    When clocks go forward, 02:30 never occurs, and it is taken for 03:30. When they go back, 01:30
    occurs twice. The earlier one is taken, unless it would come before `not_before_us`.
    """
    before_s, after_s = (_offsets_at(clock_us + days * DAY_US, zone) for days in (-1, 1))
    if (before_s == after_s).all():
        return before_s
    earlier_us, later_us = clock_us - before_s * SECOND_US, clock_us - after_s * SECOND_US
    earlier_fits = _offsets_at(earlier_us, zone) == before_s
    if not_before_us is not None:
        earlier_fits &= ~(earlier_us < not_before_us)
    return np.where(~earlier_fits & (_offsets_at(later_us, zone) == after_s), after_s, before_s)
