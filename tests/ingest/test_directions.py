"""Journeys in one row, and entries and exits in rows of their own."""

import numpy as np
import pytest

from habitus.native.ingest.pairing import exits_of_entries
from twins.pairing import pairs

JOURNEYS = "card_id,date,entry_time,entry_station,exit_time,exit_station\n"
TAPS = """card_no,tap_time,kind,station
c1,2024-03-04 08:05,metro in,A
c2,2024-03-04 08:10,bus,Route 12
c1,2024-03-04 08:31,metro out,B
c2,2024-03-04 08:40,metro out,C
c1,2024-03-04 08:31,Metro In,B
c1,2024-03-04 09:07,metro out,A
c3,2024-03-04 19:00,metro in,C
"""
TAP_OPTIONS = "--map direction=kind --entry 'metro in' --exit 'metro out'"


def test_a_journeys_duration_is_no_stay(read):
    text = "Duration,Start,End,From,To,Bike\n1500000,6/14/2024 8:00,6/14/2024 8:25,a,b,k\n"
    rows = read(
        text, map={"user": "Bike", "location": "From", "exit_time": "End", "exit_location": "To"}
    )
    assert (rows["end_time"], rows["direction"]) == ([None, None], ["entry", "exit"])


def test_placeholders_for_either_end_of_a_journey_are_left_out(ingest):
    lines = (
        "08:05,A,08:31,B",
        "17:40,B,00:00,Unfinished",
        "00:00,Unstarted,09:12,B",
        "18:02,Bus,00:00,Bus",
    )
    text = JOURNEYS + "".join(f"c,2024-03-04,{line}\n" for line in lines)
    printed = ingest(
        text, "--preset journeys --missing Unstarted --missing Unfinished --missing Bus"
    )
    assert "8 visits: 4 kept, 0 duplicates, 0 rejected, 4 left out." in printed
    assert [row["local"][11:] + row["location_id"] for row in printed.rows] == [
        "08:05A",
        "08:31B",
        "09:12B",
        "17:40B",
    ]


@pytest.mark.parametrize(
    "nothing", ["NA,NA", "NaT,nan", "NULL,", "-,-", r"\N,\N", "unknown,unknown", "?,?", ",none"]
)
def test_any_programs_word_for_a_missing_exit_gives_an_entry_alone(read, nothing):
    rows = read(f"{JOURNEYS}c,2024-03-04,08:05,A,{nothing}\n", preset="journeys")
    assert (rows["reason"], rows["direction"]) == ([None], ["entry"])


def test_an_exit_may_have_coordinates_and_no_station(read):
    text = "bike,start,stop,from,to,lat,lon,y,x\n"
    text += "b,2024-05-06 08:00,2024-05-06 08:20,s,,40.7,-73.9,40.8,-73.8\n"
    columns = {"user": "bike", "exit_time": "stop", "exit_lat": "y", "exit_lon": "x"}
    for stations in {}, {"location": "from", "exit_location": "to"}:
        _, leaving = read(text, map=columns | stations)
        assert (leaving["reason"], leaving["location_id"], leaving["lat"], leaving["lon"]) == (
            None,
            None,
            40.8,
            -73.8,
        )


@pytest.mark.spark
def test_taps_in_and_out_keep_their_direction_and_pair_into_trips(ingest):
    assert "leave such rows out with --keep" in ingest(TAPS, TAP_OPTIONS, code=2)
    printed = ingest(TAPS, f"{TAP_OPTIONS} --keep 'kind=(?i)metro.*'")
    assert "Read 7 rows: 6 kept, 0 duplicates, 0 rejected, 1 left out." in printed
    assert "2 trips, with 2 unpaired taps" in printed
    assert sorted(printed.rows["direction"]) == ["entry"] * 3 + ["exit"] * 3


def test_a_column_called_direction_is_taken_unasked_only_for_habituss_own_words(read):
    text = "user,time,location,direction\nu,2024-03-04 08:05,a,north\nu,2024-03-04 08:06,a,exit\n"
    rows = read(text)
    assert (rows["reason"], rows["direction"]) == ([None, None], [None, "exit"])


@pytest.mark.spark
def test_contacts_up_and_down_pair_into_encounters(ingest):
    text = (
        "100 C 3 8 up\n100 C 8 3 up\n160 C 3 5 up\n400 C 5 3 down\n7300 C 3 8 down\n9000 C 3 5 up\n"
    )
    options = "--origin 2005-03-07 --map time=1 --map user_a=3 --map user_b=4"
    options += " --map direction=5 --entry up --exit down"
    printed = ingest(text, options, "encounters")
    assert (
        "Read 6 rows: 3 kept, 2 paired as the end of a contact, 1 duplicate, 0 rejected." in printed
    )
    assert "1 row has no start or no end to pair with" in printed
    assert printed.rows["seconds"] == [7200, 240, 0]
    assert "0 kept, 6 duplicates" in ingest(text, options, "encounters")


@pytest.mark.parametrize("seed", range(20))
def test_pairing_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    events = sorted({tuple(map(int, rng.integers([3, 25, 2]))) for _ in range(60)})
    group, time, is_exit = np.array(events).T.copy()
    exits = exits_of_entries(group, time, is_exit.astype(bool), 4)
    assert {(events[at], events[end]) for at, end in enumerate(exits) if end >= 0} == pairs(
        events, 4
    )
