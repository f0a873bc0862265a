"""The rules of the local clock, against the standard library's."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from habitus.udfs.shared.clock import settle


@pytest.mark.parametrize(
    "zone", ["America/New_York", "Europe/London", "Australia/Lord_Howe", "Asia/Tokyo"]
)
def test_every_reading_of_a_years_clock_and_every_instant_equal_the_standard_librarys(zone):
    readings = [datetime(2023, 1, 1) + timedelta(minutes=25 * step) for step in range(21_000)]
    clock_us = np.array([reading.replace(tzinfo=UTC).timestamp() * 1e6 for reading in readings])
    nothing = np.full(len(readings), np.nan)

    def offsets(instants_us):
        local = (datetime.fromtimestamp(each / 1e6, ZoneInfo(zone)) for each in instants_us)
        return [each.utcoffset().total_seconds() for each in local]

    instant_us, offset_s = settle(clock_us, nothing, nothing, zone)
    assert instant_us.tolist() == [
        each.replace(tzinfo=ZoneInfo(zone)).timestamp() * 1e6 for each in readings
    ]
    assert offset_s.tolist() == offsets(instant_us)
    instant_us, offset_s = settle(clock_us, np.zeros(len(readings)), nothing, zone)
    assert (instant_us.tolist(), offset_s.tolist()) == (clock_us.tolist(), offsets(clock_us))


def test_a_stated_offset_outranks_the_zone_and_an_instant_with_neither_has_no_offset():
    clock_us, written_s, stated_s = (
        np.full(3, 1e15),
        np.array([np.nan, np.nan, 0]),
        np.array([3600, np.nan, np.nan]),
    )
    instant_us, offset_s = settle(clock_us, written_s, stated_s, None)
    assert (instant_us - clock_us).tolist() == [-3.6e9, 0, 0]
    np.testing.assert_equal(offset_s, [3600, 0, np.nan])
    assert settle(clock_us, written_s, stated_s, "+05:30")[1].tolist() == [3600, 19_800, 19_800]
