from datetime import datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest

from habitus.ingest.time.patterns import strftime_format
from habitus.native.ingest.times import MISSING
from habitus.udfs.ingest.timestamps import parse, parse_as

EPOCH = datetime(1970, 1, 1)


def read(text, pattern=None):
    """The clock read month first and day first, and the offset."""
    texts = pa.array([text], pa.string())
    times = parse_as(texts, strftime_format(pattern)) if pattern else parse(texts)
    clocks = (int(clock[0]) for clock in (times.month_first, times.day_first))
    offset = None if np.isnan(times.offset_s[0]) else times.offset_s[0]
    return *(None if us == MISSING else EPOCH + timedelta(microseconds=us) for us in clocks), offset


@pytest.mark.parametrize(
    ("text", "clock", "offset"),
    [
        ("2012-04-03T18:09:08Z", "2012-04-03 18:09:08", 0),
        ("2012-04-03 18:09:08.25-04:00", "2012-04-03 18:09:08.25", -14_400),
        ("2012-04-03T18:09:08.123456789+0530", "2012-04-03 18:09:08.123456", 19_800),
        ("2012-04-03 18:09:08,5 +01", "2012-04-03 18:09:08.5", 3600),
        ("2012-04-03 18:09:08 UTC", "2012-04-03 18:09:08", 0),
        ("2012/4/3 18:09", "2012-04-03 18:09", None),
        ("Tue Apr 03 18:00:09 +0000 2012", "2012-04-03 18:00:09", 0),
        ("Tuesday, 3rd April 2012 at 6:09pm", "2012-04-03 18:09", None),
        ("03-Apr-12 18:09", "2012-04-03 18:09", None),
        ("2012-04-03 12:05 AM", "2012-04-03 00:05", None),
        ("2012-04-03 12:05 PM", "2012-04-03 12:05", None),
        ("20120403 25:10:00", "2012-04-04 01:10", None),
        ("20120403T1809", "2012-04-03 18:09", None),
        ("20120403T180908.5+02", "2012-04-03 18:09:08.5", 7200),
        ("20120403180908", "2012-04-03 18:09:08", None),
        ("03APR12:18:09:08", "2012-04-03 18:09:08", None),
        ("03/Apr/2012:18:09:08 +0200", "2012-04-03 18:09:08", 7200),
        ("2012-04-03:18:09:08", "2012-04-03 18:09:08", None),
        ("201204031809", "2012-04-03 18:09", None),
        ("Thurs 6 Sept 2012 18:09", "2012-09-06 18:09", None),
        ("2012-02-29", "2012-02-29", None),
    ],
)
def test_times_with_one_reading(text, clock, offset):
    assert read(text) == (datetime.fromisoformat(clock), datetime.fromisoformat(clock), offset)


def test_a_slashed_date_has_each_reading_that_exists():
    assert read("03/04/2012 18:09") == (
        datetime(2012, 3, 4, 18, 9),
        datetime(2012, 4, 3, 18, 9),
        None,
    )
    assert read("13.04.2012 6:09 PM") == (None, datetime(2012, 4, 13, 18, 9), None)


@pytest.mark.parametrize(
    "text",
    [
        *(
            None,
            "",
            "soon",
            "2012",
            "2013-02-29 10:00",
            "2012-04-31 10:00",
            "2012-13-01 10:00",
            "3 junk 2012 18:09",
            "3 Marzipan 2012 18:09",
            "monkey 2012-04-03 18:09",
            "20120403T2509",
            "3 Apr 18:09:08:12",
            *("012-04-03 18:09", "04/0003/12 18:09", "-12-04-03 18:09", "2012-04-03 18:-:09"),
            *("2012-04-03 18:09+", "2012-04-03 18:09+009"),
        ),
        *(
            "2012-04-03 10:60",
            "2012-04-03 13:00 PM",
            "2012-04-03 10:00 EST",
            "2012-04-03 10:00 11:00",
        ),
        *(
            "2012-04-03 10:00+25:00",
            "2012-04-03 10",
            "1333476540",
            "9" * 400,
            "1:" * 40,
            "2012-04-03 10:00 é",
        ),
    ],
)
def test_anything_else_is_unread_rather_than_guessed(text):
    assert read(text) == (None, None, None)


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%S.%f%z",
        "%a %b %d %H:%M:%S %z %Y",
        "%d %B %Y %I:%M:%S %p %z",
        "%Y/%m/%d %H:%M%z",
        "%Y%m%dT%H%M%S%z",
    ],
)
def test_equals_strptime_with_and_without_the_format(pattern):
    rng = np.random.default_rng(0)
    for _ in range(60):
        zone = timezone(timedelta(minutes=15 * int(rng.integers(-48, 57))))
        text = datetime.fromtimestamp(rng.uniform(0, 4.2e9), zone).strftime(pattern)
        expected = datetime.strptime(text, pattern)
        clock = expected.replace(tzinfo=None)
        assert (
            read(text)
            == read(text, pattern)
            == (clock, clock, expected.utcoffset().total_seconds())
        )


@pytest.mark.parametrize(("offset", "seconds"), [("+02", 7200), ("-05:30", -19_800), ("Z", 0)])
def test_a_format_takes_an_offset_in_any_form(offset, seconds):
    clock = datetime(2012, 4, 3, 18, 9)
    assert read(f"2012-04-03 18:09{offset}", "%Y-%m-%d %H:%M%z") == (clock, clock, seconds)


@pytest.mark.parametrize("pattern", ["%d/%m/%y %H.%M", "dd/MM/yy HH.mm"])
def test_a_format_in_either_notation_settles_the_reading(pattern):
    assert read("03/04/12 18.09", pattern)[0] == datetime(2012, 4, 3, 18, 9)
