"""Ids, numbers and times that could be stored wrongly without a word."""

import json

import pytest

from habitus import HabitusError

NOON = "2024-03-14 12:00"
CALLS = "timestamp,caller,callee,duration\n200,1,2,-1\n700,1,3,41\n900,2,3,42\n"
CALL_OPTIONS = "--origin 2014-03-02 --map user_a=caller --map user_b=callee"


def visits(*users_and_places):
    return "user,location,time\n" + "".join(f"{each},{NOON}\n" for each in users_and_places)


def test_ids_stay_as_typed(read):
    users = [
        "007",
        "7",
        "9007199254740993",
        "1e10",
        "1e+05",
        "7.10",
        "07.0",
        "3f2504e0-4f89-11d3-9a0c",
    ]
    assert read(visits(*(f"{user},a" for user in users)))["user_id"] == users


@pytest.mark.parametrize("word", ["NULL", "NaN", "N/A", "NA", "None", "#N/A", '"NULL"'])
def test_a_word_for_nothing_is_missing_and_counted_unless_it_is_kept(read, word):
    text = visits(f"{word},a", f"u,{word}", '"NA",a')
    rows = read(text)
    assert rows["reason"] == ["no user", "no place and no coordinates", None]
    assert "Took a word such as NULL or NA for a missing value in 2 rows" in rows.notes[0]
    kept = read(text, missing="")
    assert (kept["reason"], kept["user_id"][0]) == ([None] * 3, word.strip('"'))


def test_a_negative_marker_among_ids_is_an_error_until_it_is_named(ingest):
    text = "# timestamp,user_a,user_b,rssi\n0,1,-1,0\n0,2,-2,-84\n0,3,4,-71\n300,3,4,-69\n"
    options = "--origin 2014-03-02 --timezone Europe/Copenhagen"
    assert "give --missing -1 if so" in ingest(text, options, "encounters", code=2)
    assert "give --missing -2 if so" in ingest(
        text, f"{options} --missing -1", "encounters", code=2
    )
    printed = ingest(text, f"{options} --missing -1 --missing -2", "encounters")
    assert "Read 4 rows: 2 kept, 0 duplicates, 0 rejected, 2 left out." in printed
    assert printed.rows["user_b"] == ["4", "4"]


def test_negative_ids_are_ids_where_many_are_or_the_user_says_so(read):
    assert read(visits("-1,a", "-8301,a", "77,a"))["user_id"] == ["-1", "-8301", "77"]
    assert read(visits("u,-1", "u,2"), missing="")["location_id"] == ["-1", "2"]
    with pytest.raises(HabitusError, match="The place -1 in"):
        read(visits("u,-1.0", "u,2.0"))


def test_brightkites_place_of_zeros_is_left_out(ingest):
    text = "1\t2009-05-04T16:00:00Z\t39.7\t-104.9\tab12\n"
    text += f"1\t2009-05-03T16:00:00Z\t0.0\t0.0\t{'0' * 32}\n"
    printed = ingest(text, "--preset brightkite")
    assert (printed.rows["location_id"], "1 left out" in printed) == (["ab12"], True)


@pytest.mark.parametrize("card", ["6.33597E+15", '"6,33597E+15"', "6.335970000000001e+16"])
def test_ids_that_a_spreadsheet_rounded_are_refused(read, card):
    with pytest.raises(HabitusError, match=r"The id 6.33597.* has been rounded, as a spreadsheet"):
        read(visits("u,a", f"{card},a"))


def test_an_id_that_pandas_wrote_as_a_float_is_the_same_id(read, write):
    write(visits("7,41"), "march.csv")
    rows = read(write(visits("7.0,41.0"), "april.csv").parent)
    assert (rows["user_id"], rows["location_id"]) == (["7", "7"], ["41", "41"])


def test_two_columns_join_into_one_id_and_a_cell_takes_its_area_unasked(read):
    text = f"imsi,time,lac,cell_id\nu,{NOON},1,23\nu,{NOON},12,3\nu,{NOON},,3\n"
    for options in {"map": {"location": "lac+cell_id"}}, {}:
        assert read(text, **options)["location_id"] == ["1+23", "12+3", None]
    assert read(text, map={"location": "cell_id"})["location_id"] == ["23", "3", "3"]


@pytest.mark.parametrize(
    ("durations", "seconds"),
    [
        (["1.200", "45,5"], [1200, 45.5]),
        (["1.200", "45.5"], [1.2, 45.5]),
        (["1.200", "45"], [None, 45]),
        (["1,200", "45,5"], [None, 45.5]),
        (["1h 30min", "1.5 hours", "12u", "P1M"], [5400, 5400, None, None]),
        (["1.200,5", "1,200.5", "1 200", "1.200.000"], [1200.5, 1200.5, 1200, 1_200_000]),
        (
            ["00:30:00", "26:00:01.5", "1 days 00:00:00", "PT30M", "30:00"],
            [1800, 93_601.5, 86_400, 1800, None],
        ),
    ],
)
def test_a_duration_is_read_by_the_numbers_beside_it_or_rejected(read, durations, seconds):
    rows = read(
        "a;b;time;duration\n" + "".join(f"p;q;{NOON};{each}\n" for each in durations), "encounters"
    )
    found = [
        None if row["reason"] else (row["end_time"] - row["time"]).total_seconds() for row in rows
    ]
    assert found == seconds


@pytest.mark.parametrize(("other", "count"), [("45", None), ("45.000", 25)])
def test_three_decimals_are_decimals_only_if_whole_numbers_have_them_too(read, other, count):
    text = f"user,time,service,count\nu,{NOON},s,25.000\nu,{NOON},t,{other}\n"
    assert read(text, "usage")["count"] == [count, 45]


@pytest.mark.parametrize("lat", ["−33.5", "(33.5)", "33.5-", "-\uff13\uff13.\uff15", "-33.5°"])
def test_a_number_is_read_however_its_minus_and_digits_are_typed(read, lat):
    assert read(f"user,time,lat,lon\nu,{NOON},{lat},1\n", timezone="UTC")["lat"] == [-33.5]


@pytest.mark.parametrize(
    ("option", "seconds"),
    [
        ("--missing -1", [0, 41, 42]),
        ("--map duration=", [0, 0, 0]),
        ("--max-rejected 34%", [41, 42]),
    ],
)
def test_missed_calls_get_in_by_each_of_three_options(ingest, option, seconds):
    refusal = ingest(CALLS, CALL_OPTIONS, "encounters", code=2)
    assert all(name in refusal for name in ("--missing", "--map", "--max-rejected"))
    assert ingest(CALLS, f"{CALL_OPTIONS} {option}", "encounters").rows["seconds"] == seconds


def test_decimals_that_are_not_padded_are_decimals(read):
    [row, _] = read(f"a,b,time,duration\np,q,{NOON},12.345\np,r,{NOON},45\n", "encounters")
    assert (row["end_time"] - row["time"]).total_seconds() == 12.345


def test_a_count_that_is_not_known_is_not_one(read):
    text = "user,time,service,count\n" + "".join(f"u,{NOON},s,{n}\n" for n in ("NA", "-", "0", ""))
    rows = read(text, "usage", missing="0")
    assert rows["reason"] == [
        *["the count is not a whole number from 0 to a trillion"] * 2,
        "no count",
        None,
    ]
    assert [bool(why) for why in rows["left_out"]] == [False, False, True, False]


def test_keep_sees_na_as_it_was_typed(read):
    rows = read(f"user,time,location,region\na,{NOON},x,NA\nb,{NOON},x,EU\n", keep={"region": "NA"})
    assert [row["user_id"] for row in rows if not row["left_out"]] == ["a"]


@pytest.mark.spark
def test_no_path_of_a_request_is_kept(read):
    urls = "/patients/hush?q=1", "GET /hush HTTP/1.1", "GET http://a.org/hush?q=1", "BBC News"
    rows = read("user,time,url\n" + "".join(f"u,soon,{url}\n" for url in urls), "usage")
    assert sorted(json.loads(raw).get("host", "") for raw in rows["raw"]) == [
        "",
        "",
        "BBC News",
        "a.org",
    ]


def test_an_origin_may_have_a_time(ingest):
    printed = ingest("t,i,j\n20,1,2\n", "--origin '2010-12-06 13:00'", "encounters")
    assert printed.rows["local"] == ["2010-12-06 13:00:20"]


def test_a_files_name_gives_the_first_user_of_its_encounters(ingest, write):
    write("2 1718000000 1718000300\n3 1718003000 1718003000\n", "1.dat")
    folder = write("1 1718000010 1718000290\n", "2.dat").parent
    options = (
        r"--user-from-filename '(\d+)\.dat' --map user_b=1 --map time=2 --map end=3 --timezone UTC"
    )
    rows = ingest(folder, options, "encounters").rows
    assert (rows["user_a"], rows["user_b"], rows["seconds"]) == (
        ["1"] * 3,
        ["2", "2", "3"],
        [300, 280, 0],
    )


@pytest.mark.parametrize(
    ("times", "local"),
    [
        (["20240603081500", "202406030815", "20240603T0815"], ["2024-06-03 08:15"] * 3),
        (["6/14/24 8:15", "6/5/24 18:15"], ["2024-06-14 08:15", "2024-06-05 18:15"]),
        (["14.06.24 08:15", "31.05.24 08:15"], ["2024-06-14 08:15", "2024-05-31 08:15"]),
    ],
)
def test_packed_times_and_short_years_are_read(read, times, local):
    assert (
        read("user,location,time\n" + "".join(f"u,a,{time}\n" for time in times))["local"] == local
    )


def test_a_short_year_that_may_come_first_is_an_error(read):
    with pytest.raises(
        HabitusError, match=r"'24/06/14 08:15' the year may come first.*--time-format"
    ):
        read("user,location,time\nu,a,24/06/14 08:15\n")


@pytest.mark.spark
def test_zone_rules_are_current(read):
    places = "49.28,-123.12", "53.55,-113.49", "33.57,-7.59", "-45.57,-72.07"
    rows = read(
        "user,time,lat,lon\n"
        + "".join(f"{at},2026-12-20T12:00Z,{place}\n" for at, place in enumerate(places))
    )
    assert [
        hours / 3600 for _, hours in sorted(zip(rows["user_id"], rows["utc_offset_s"], strict=True))
    ] == [-7, -6, 0, -3]


def test_swapped_coordinates_are_named(read):
    options = {"map": {"user": "1", "time": "2", "lat": "3", "lon": "4"}, "rows": "fixes"}
    swapped = f"5,{NOON},116.40,39.90\n"
    with pytest.raises(HabitusError, match="lat and lon may be swapped"):
        read(swapped * 2, **options)
    assert read(swapped, **options)["reason"] == [
        "the latitude is impossible; lat and lon may be swapped"
    ]


def test_keys_that_first_appear_late_are_read(read):
    early, late = (
        f'{{"user": "u", "time": "{NOON}"}}\n',
        f'{{"user": "u", "time": "{NOON}", "venue": "v", "kind": "Cafe"}}\n',
    )
    rows = read(early * 150 + late, map={"category": "kind"})
    assert sorted(filter(None, rows["activity"])) == ["Food"]
    assert rows["location_id"].count("v") == 1


def test_kept_rows_must_match_every_pattern_and_the_rest_can_follow_later(ingest):
    text = f"user,time,location,mode\na,{NOON},x,metro\nb,{NOON},x,metro 2\n"
    text += f"c,13/13/13,x,tram\nd,{NOON},x,bus\n"
    assert "every row is left out" in ingest(text, "--keep mode=metr", code=66)
    assert "has no column 'kind'; give --keep one of" in ingest(text, "--keep kind=bus", code=2)
    printed = ingest(text, "--keep 'mode=metro.*' --keep 'mode=(?!.*2).*'")
    assert "Read 4 rows: 1 kept, 0 duplicates, 0 rejected, 3 left out." in printed
    assert ingest(text, "--keep mode=bus").rows["user_id"] == ["a", "d"]
