import subprocess
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import habitus
from support import as_table, random_visits
from twins import predictability, regularity
from twins.visits import by_user


def by_id(table):
    return {row.pop("user_id"): row for row in table.to_pylist()}


@pytest.mark.parametrize("seed", range(3))
def test_entropy_equals_its_twin(seed):
    visits = random_visits(seed)
    found = by_id(habitus.entropy(as_table(visits), shuffled=False))
    assert found.keys() == by_user(visits).keys()
    for user, own in by_user(visits).items():
        places = [visit.location for visit in own]
        entropies = predictability.entropies(places)
        pis = [None if s is None else predictability.fano(s, len(set(places))) for s in entropies]
        expected = [len(places), len(set(places)), *entropies, *pis]
        assert list(found[user].values()) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("days", "window_days"), [(35, 7), (60, 7), (17, 7), (9, 1)])
def test_irregularity_equals_its_twin(days, window_days):
    visits = random_visits(days, days=days)
    scores = habitus.irregularity(as_table(visits), window_days=window_days).to_pylist()
    found = {
        (s["user_id"], s["location_id"], s["period_start"]): (s["visits"], s["irregularity"])
        for s in scores
    }
    expected = regularity.chronologies(visits, window_days)
    assert len(expected) > 3
    assert found == {key: pytest.approx(value) for key, value in expected.items()}


def test_each_library_gets_its_own_kind_of_table_with_the_same_values():
    table = as_table(random_visits(0))
    expected = habitus.entropy(table).to_pandas()
    pd.testing.assert_frame_equal(habitus.entropy(table.to_pandas()), expected)
    pd.testing.assert_frame_equal(habitus.entropy(pl.from_arrow(table)).to_pandas(), expected)
    categorical = table.to_pandas().astype({"user_id": "category", "location_id": "category"})
    pd.testing.assert_frame_equal(habitus.entropy(categorical), expected)


def test_row_order_repeats_and_the_type_of_the_ids_change_nothing():
    frame = as_table(random_visits(1)).to_pandas()
    frame["user_id"] = frame["user_id"].str[1:].astype(int) * 2 - 5
    jumbled = pd.concat([frame, frame]).sample(frac=1, random_state=0).astype({"location_id": int})
    pd.testing.assert_frame_equal(habitus.entropy(jumbled), habitus.entropy(frame))


def test_threads_give_what_one_thread_gives():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"user_id": rng.integers(900, size=250_000), "location_id": rng.integers(9, size=250_000)}
    )
    frame["time"] = frame.index
    parts = [habitus.entropy(part) for _, part in frame.groupby(frame["user_id"] // 300)]
    pd.testing.assert_frame_equal(habitus.entropy(frame), pd.concat(parts, ignore_index=True))


def test_large_and_lookalike_ids_stay_distinct():
    places = [2, 4_294_967_298, 9_007_199_254_740_993, 9_007_199_254_740_992]
    table = pa.table({"who": [1] * 4, "at": range(4), "where": places})
    assert habitus.entropy(table, "who", "at", "where")["locations"].to_pylist() == [4]


def test_nan_is_no_place_and_impossible_coordinates_are_no_position():
    table = pa.table(
        {"user_id": [1] * 3, "time": [1e-9, 2e-9, 3e18], "location_id": [1, np.nan, 2]}
    )
    with pytest.raises(habitus.HabitusError, match="1 visit has no place"):
        habitus.entropy(table)
    located = pd.DataFrame(
        {
            "user_id": 1,
            "time": table["time"],
            "location_id": [1, 2, 3],
            "lat": [0, 1, 999],
            "lon": 0,
        }
    )
    assert habitus.graph_features(located, min_visits=3)["median_distance_m"].isna().tolist() == [
        True
    ]


def daily_at_eight(zone):
    days = [datetime(2023, 10, 23, 8, tzinfo=zone) + timedelta(day) for day in range(28)]
    return pd.DataFrame({"user_id": "u", "time": days, "location_id": "desk"})


def test_a_daily_visit_across_a_clock_change_is_perfectly_regular():
    aware = daily_at_eight(ZoneInfo("America/New_York"))
    in_utc = aware.assign(time=aware["time"].dt.tz_convert("UTC"))
    assert habitus.irregularity(aware)["irregularity"].tolist() == [0]
    assert habitus.irregularity(daily_at_eight(None))["irregularity"].tolist() == [0]
    assert habitus.irregularity(in_utc, timezone="America/New_York")["irregularity"].tolist() == [0]
    with pytest.raises(habitus.HabitusError, match="timezone="):
        habitus.irregularity(in_utc)


def test_under_two_weeks_gives_no_rows_and_says_why():
    with pytest.warns(UserWarning, match="two whole windows"):
        assert habitus.irregularity(daily_at_eight(None)[:13]).empty


def test_an_empty_table_gives_an_empty_table():
    assert habitus.entropy(daily_at_eight(None)[:0]).shape == (0, 10)
    assert habitus.irregularity(daily_at_eight(None)[:0]).shape == (0, 6)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"user": "user"}, "no column 'user'; did you mean 'user_id'"),
        ({}, {"min_visit": 3}, "did you mean 'predictability.min_visits'"),
        ({"location_id": None}, {}, "28 visits have no place"),
        ({"time": "2020-01-01"}, {}, "convert them to timestamps"),
        ({"user_id": [1, "a"] * 14}, {}, "mixes types"),
    ],
)
def test_a_mistake_is_named(change, options, message):
    with pytest.raises(habitus.HabitusError, match=message):
        habitus.entropy(daily_at_eight(None).assign(**change), **options)


def test_import_loads_no_heavy_library_and_a_measure_loads_no_spark():
    program = """
import sys, habitus
assert not {"numba", "pyspark", "pyarrow", "pandas", "numpy"} & set(sys.modules)
import pyarrow
habitus.entropy(pyarrow.table({"user_id": [1], "time": [1], "location_id": [1]}))
assert "pyspark" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("convert", [lambda rows: rows, pa.Table.to_pandas, pl.from_arrow])
def test_a_whole_analysis_returns_the_kind_of_table_and_of_ids_that_it_was_given(spark, convert):
    visits = as_table(random_visits(0))
    numbers = pa.array([int(user[1:]) for user in visits["user_id"].to_pylist()])
    given = convert(visits.set_column(0, "user_id", numbers))
    found, on_engine = habitus.regularity(given), habitus.regularity(spark.createDataFrame(visits))
    assert {type(table) for table in found.values()} == {type(given)}
    scores = pa.table(found.regularity).select(["user_id", "irregularity"]).to_pylist()
    assert sorted((f"u{row['user_id']:d}", row["irregularity"]) for row in scores) == sorted(
        map(tuple, on_engine.regularity.select("user_id", "irregularity").collect())
    )
    assert found.summary() == on_engine.summary()
