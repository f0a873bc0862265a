from datetime import UTC, datetime, timedelta

import pytest

from habitus import HabitusError

NEW_YORK, TOKYO = "40.74,-73.99", "35.68,139.76"


def visits(*rows, more=""):
    """A file with these times, each followed by the values of the columns in `more`."""
    return f"user,location,time{more and ','}{more}\n" + "".join(
        f"u,p{i},{row}\n" for i, row in enumerate(rows)
    )


def test_every_way_to_write_an_instant_gives_that_instant(read):
    rows = read(
        visits(
            *(
                "2012-04-03T18:09:00Z",
                "2012-04-03 14:09-04:00",
                "2012-04-03 14:09:00.000",
                "2012/4/3 2:09 PM",
            ),
            *(
                "Tue Apr 03 18:09:00 +0000 2012",
                "1333476540",
                "1333476540.0",
                "1333476540000",
                "1333476540000000",
            ),
        ),
        timezone="America/New_York",
    )
    assert rows["time"] == [datetime(2012, 4, 3, 18, 9, tzinfo=UTC)] * 9
    assert set(rows["local"]) == {"2012-04-03 14:09"}


def test_a_date_column_completes_a_bare_clock_and_an_end_may_pass_midnight(read):
    rows = read(visits("23:50,13/04/2012,00:10", "2012-05-01 10:00,junk,NULL", more="date,end"))
    assert rows["local"] == ["2012-04-13 23:50", "2012-05-01 10:00"]
    assert rows["end_time"] == [datetime(2012, 4, 14, 0, 10, tzinfo=UTC), None]


def test_one_row_in_any_file_settles_day_against_month_for_all(read, write):
    write(visits("03/04/2012 18:09"), "a.csv")
    folder = write(visits(*["03/04/2012 18:09"] * 300, "13/04/2012 18:09"), "b.csv").parent
    assert set(read(folder)["local"]) == {"2012-04-03 18:09", "2012-04-13 18:09"}


def test_a_format_may_cover_a_date_and_a_time_column(read):
    rows = read(visits("1809,03/04/12,0009", more="date,end"), time_format="%d/%m/%y %H%M")
    assert rows["local"] == ["2012-04-03 18:09"]
    assert rows["end_time"][0] - rows["time"][0] == timedelta(hours=6)


def test_a_bare_end_is_on_the_clock_of_its_start(read):
    [row] = read(visits("2024-01-01T08:00-05:00,08:30", more="end"))
    assert row["end_time"] - row["time"] == timedelta(minutes=30)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (visits("03/04/2012 18:09"), {}, "'03/04/2012 18:09'.*--time-format"),
        (visits("13/04/2012 18:09", "04/13/2012 18:09"), {}, "--time-format"),
        (visits("2012-04-03T18:09Z", "1333476540"), {}, "--timezone"),
        (visits("2012-04-03 18:09"), {"clock": "utc"}, "--timezone"),
        (visits("2012-04-03 18:09,-420", more="offset"), {}, "--clock"),
        (visits("2012-04-03T18:09Z,-7", more="offset"), {}, "'-7' cannot be in minutes.*--unit"),
        (visits("2012-04-03 18:09,4233600000", more="duration"), {}, "--unit duration"),
        (visits("2012-04-03"), {}, "no time of day"),
    ],
)
def test_what_the_rows_leave_open_is_an_error_that_names_the_option(read, text, options, message):
    with pytest.raises(HabitusError, match=message):
        read(text, **options)


def test_a_file_in_utc_is_not_local_just_because_another_file_has_offsets(read, write):
    write(visits("2012-04-03 18:09-04:00"), "a.csv")
    with pytest.raises(HabitusError, match=r"b\.csv are in UTC"):
        read(write(visits("2012-04-03T18:09Z"), "b.csv").parent)


def test_written_offsets_are_the_local_clock_and_order_a_repeated_hour(read):
    rows = read(
        visits("2023-11-05 01:30-04:00", "2023-11-05 01:10-05:00", "2023-11-06 09:00+00:00")
    )
    assert rows["local"] == ["2023-11-05 01:30", "2023-11-05 01:10", "2023-11-06 09:00"]
    assert rows["time"][1] - rows["time"][0] == timedelta(minutes=40)


def test_a_skipped_time_moves_forward_and_a_repeated_one_is_the_first_that_fits(read):
    text = visits("2023-03-12 02:30,", "2023-11-05 01:30,2023-11-05 01:10", more="end")
    rows = read(text, timezone="America/New_York")
    assert (rows["local"], rows["utc_offset_s"]) == (
        ["2023-03-12 03:30", "2023-11-05 01:30"],
        [-14_400] * 2,
    )
    assert rows["end_time"][1] - rows["time"][1] == timedelta(minutes=40)


def test_a_time_with_no_zone_is_the_local_clock(read):
    rows = read(visits("2012-04-03 18:09"))
    assert (rows["local"], rows["utc_offset_s"]) == (["2012-04-03 18:09"], [0])


@pytest.mark.parametrize(
    ("clock", "local"), [("utc", "2012-04-03 11:09"), ("local", "2012-04-03 18:09")]
)
def test_an_offset_column_takes_minutes_clock_forms_and_zone_names(read, clock, local):
    offsets = "-420", "-07:00", "-0700", "UTC-7", "America/Phoenix", "", "soon", "Mars/Olympus"
    rows = read(
        visits(*(f"2012-04-03 18:09,{offset}" for offset in offsets), more="offset"), clock=clock
    )
    assert rows["local"] == [*[local] * 5, None, None, None]


def test_zones_come_from_coordinates_and_a_row_without_any_takes_its_users(read):
    text = f"""user,location,time,lat,lon
        a,p,2012-01-03T18:00Z,{NEW_YORK}
        a,p,2012-07-03T18:00Z,{NEW_YORK}
        b,q,2012-01-03T18:00Z,{TOKYO}
        b,r,2012-01-04T18:00Z,0,0
        c,s,2012-01-04T18:00Z,,"""
    rows = sorted(read(text), key=lambda row: (row["user_id"], row["time"]))
    assert [row["utc_offset_s"] // 3600 for row in rows] == [-5, -4, 9, 9, -5]


def test_relative_times_count_from_the_origin_in_their_unit(read):
    assert read(visits("28820", "10020101"), origin="2013-06-24")["local"] == [
        "2013-06-24 08:00:20",
        "2013-10-17 23:21:41",
    ]
    assert read(visits("41002.75625"), origin="1899-12-30", unit={"time": "days"})["local"] == [
        "2012-04-03 18:09"
    ]
    assert read(visits("14,2012-04-03", more="date"), unit={"time": "h"})["local"] == [
        "2012-04-03 14:00"
    ]
