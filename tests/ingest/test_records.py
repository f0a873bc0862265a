import json
from datetime import timedelta

import pytest

from habitus import HabitusError

NOON = "2012-04-03 12:00"


def test_each_unfit_visit_has_its_reason_and_keeps_only_its_mapped_fields(read):
    cases = {
        f",{NOON},,a": "no user",
        "u,,,a": "no time",
        "u,soon,,a": "the time cannot be read; give --time-format",
        "u,28820,,a": "the time is a small number; date it with --origin and --unit",
        "u,1989-12-31 23:00,,a": "the time is before 1990",
        "u,2999-01-01 00:00,,a": "the time is in the future",
        f"u,{NOON},2012-04-03 11:00,a": "the end is before the start",
        f"u,{NOON},later,a": "the end cannot be read",
        f"u,{NOON},,": "no place and no coordinates",
        f"u,{NOON},,a": None,
    }
    rows = read("user,time,end,location,secret\n" + "".join(f"{row},hush\n" for row in cases))
    assert rows["reason"] == list(cases.values())
    assert json.loads(rows["raw"][2]) == {"user": "u", "time": "soon", "location": "a"}


def test_impossible_coordinates_are_null_and_counted_but_the_visit_stays(read):
    positions = "999,1", "NaN,1", "0,0", "1,", "1,181", ",", "0,−1.5e1"
    rows = read(
        "user,time,location,lat,lon\n" + "".join(f"u,{NOON},a,{each}\n" for each in positions)
    )
    assert rows["reason"] == [None] * 7
    assert rows["lon"] == [None] * 6 + [-15]
    assert rows["bad_coordinates"] == [True] * 5 + [False] * 2


def test_a_journey_gives_two_visits_and_each_is_judged_alone(read):
    rows = read(f"""card,entry_time,entry_station,exit_time,exit_station
        a,{NOON},x,12:30,y
        b,{NOON},x,,
        c,{NOON},x,2012-04-03 11:00,y
        d,{NOON},x,2012-04-03 12:30,""")
    assert [
        (row["user_id"], row["reason"] or row["location_id"] + row["local"][10:]) for row in rows
    ] == [
        *((user, "x 12:00") for user in "abcd"),
        ("a", "y 12:30"),
        ("c", "the exit is before the entry"),
        ("d", "no place and no coordinates"),
    ]


def test_a_places_file_fills_categories_and_coordinates_and_multiplies_no_row(read, write):
    places = write(
        "id;kind;lat;lon\n007;Bar;40,74;-73,99\n007;Bakery;40,74;-73,99\n7;Zzz;40,7;-73,9\n",
        "places.csv",
    )
    text = (
        "user,time,venue\nu,2012-04-03T16:00Z,007\nu,2012-04-03T16:00Z,7\nu,2012-04-03T16:00Z,8\n"
    )
    rows = read(text, places=str(places), map={"category": "kind"})
    assert sorted(
        (r["location_id"], r["activity"], r["lat"], r["local"], r["unlisted"]) for r in rows
    ) == [
        ("007", "Entertainment", 40.74, NOON, False),
        ("7", None, 40.7, NOON, False),
        ("8", None, None, NOON, True),
    ]
    assert "The commonest values of category with no activity: Zzz (1)." in rows.notes


def test_a_places_file_that_adds_nothing_is_an_error(read, write):
    with pytest.raises(HabitusError, match=r"--map places\.category="):
        read(f"user,time,venue\nu,{NOON},a\n", places=str(write("id,kind\na,Bar\n", "places.csv")))


def test_a_mapped_activity_is_used_as_it_is_and_an_own_taxonomy_replaces_the_default(read, write):
    text = f"user,time,location,category,purpose\nu,{NOON},a,Bar,fun\n"
    assert read(text, map={"activity": "purpose"})["activity"] == ["fun"]
    assert read(text, taxonomy=str(write("bar,Drink\n", "own.csv")))["activity"] == ["Drink"]


def test_an_encounter_is_an_ordered_pair_of_different_users(read):
    rows = read(
        f"a,b,time,duration\n9,10,{NOON},1500\n7,7,{NOON},0\n7,,{NOON},0\n7,8,{NOON},",
        "encounters",
        unit={"duration": "ms"},
    )
    assert rows["reason"] == [None, "both users are the same", "no user", None]
    assert (rows[0]["user_a"], rows[0]["user_b"]) == ("10", "9")
    assert [row["end_time"] - row["time"] for row in (rows[0], rows[3])] == [
        timedelta(seconds=1.5),
        timedelta(),
    ]


def test_a_count_is_a_whole_number_and_one_by_default(read):
    rows = read(
        "user;time;service;count\n"
        + "".join(f"u;{NOON};s;{n}\n" for n in ("3", "", "2,0", "1,200", "-1", "0.5")),
        "usage",
    )
    assert rows["count"] == [3, 1, 2, None, None, None]
    assert "1,200 has two readings" in rows["reason"][3]
    assert rows["reason"][4:] == ["the count is not a whole number from 0 to a trillion"] * 2


def test_nothing_of_a_url_but_its_host_is_kept_even_in_a_rejected_row(read):
    url = "https://me:hush@Clinic.example.org:8443/hush?q=hush#hush"
    rows = read(
        f"user,time,url\nu,{NOON},{url}\n,{NOON},clinic.example.org/hush\n{url},u,{NOON},x\n",
        "usage",
    )
    assert rows["reason"][0] is None
    assert "hush" not in str([rows[0], rows["raw"]])
    assert all("clinic.example.org" in raw for raw in rows["raw"])


def test_a_comma_in_a_url_spills_into_no_field(read):
    rows = read(f"user,time,url,cohort\nu,{NOON},a.org/?q=x,hush,\nu,{NOON},a.org,c\n", "usage")
    assert (rows["reason"][0], rows["raw"][0]) == (
        "the row has the wrong number of fields",
        '{"user":"u"}',
    )


def test_hosts_and_place_descriptions_are_typed_by_keywords_or_else_other(read):
    rows = read(
        f"user,time,host,category\nu,{NOON},https://m.youtube.com/x,Airport\nu,{NOON},zzz.example,\n",
        "usage",
    )
    assert sorted(zip(rows["service"], rows["scene"], strict=True)) == [
        ("Video", "Airport"),
        ("other", None),
    ]


def test_a_file_with_no_activity_column_is_typed_beside_one_that_has(read, write):
    write(f"user,time,location,category,activity\na,{NOON},p,Bar,\n", "a.csv")
    rows = read(write(f"user,time,location,category\nb,{NOON},p,Bar\n", "b.csv").parent)
    assert sorted(zip(rows["user_id"], rows["activity"], strict=True)) == [
        ("a", None),
        ("b", "Entertainment"),
    ]
