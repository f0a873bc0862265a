"""The forecast: equal to its twins, blind to the future, and no better than chance on noise."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import habitus
from habitus.native.forecast import memory
from habitus.native.forecast.baselines import plain_guesses
from habitus.native.forecast.online import forecast
from habitus.udfs.forecast import stored_weights
from habitus.udfs.synth import visits as city
from support import MONDAY, as_table, packed
from twins import forecast as twin


def history(seed, length, tail=1.5, most=10**6):
    rng = np.random.default_rng(seed)
    gaps = rng.choice([300, 3000, 20_000, 90_000], length) * rng.random(length)
    return [f"p{n % most}" for n in rng.zipf(tail, length)], MONDAY + (gaps + 1).astype(
        int
    ).cumsum()


def guesses(*histories):
    place, bounds = packed([places for places, _ in histories])
    clock_us = np.concatenate([clock for _, clock in histories]) * 10**6
    return forecast(place, clock_us, bounds, stored_weights())


@pytest.mark.parametrize("tail", [1.1, 1.4, 2.5])
def test_the_baselines_equal_their_twin(tail):
    users = [history(seed, length, tail)[0] for seed, length in enumerate([300, 1, 2, 40])]
    users.append([place for n in range(60) for place in ("home", f"out{n * 7 % 25}")])
    place, bounds = packed(users)
    found = np.column_stack(plain_guesses(place, bounds))
    for first, end in pairwise(bounds):
        expected = twin.plain_guesses(place[first:end].tolist())
        assert list(map(tuple, found[first + 1 : end])) == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_first_guesses_equal_their_twin(seed):
    (places, clock), other = history(seed, 150, most=20), history(9, 400, 1.1)
    found = guesses(other, (places, clock)).first_guess[401:]
    assert [[*dict.fromkeys(places)][at] for at in found] == twin.first_guesses(
        places, clock.tolist()
    )


def test_later_visits_and_other_users_change_no_earlier_guess():
    places, clock = history(0, 600, 1.2)
    changed = (
        [*places[:300], *history(1, 500)[0]],
        np.append(clock[:301], clock[300] + np.arange(499)),
    )
    alone, later = guesses((places, clock)), guesses(history(2, 77), changed)
    for name in "first_guess", "probability":
        assert (getattr(later, name)[77:378] == getattr(alone, name)[:301]).all()
    assert (later.first_guess[378:677] != alone.first_guess[301:]).any()


def test_on_uniformly_random_places_the_accuracy_is_that_of_chance(spark):
    rng = np.random.default_rng(0)
    time = pd.to_datetime(MONDAY + rng.choice(5 * 10**6, 40_000, replace=False), unit="s")
    ids = {
        "user_id": rng.integers(100, size=len(time)),
        "location_id": rng.integers(10, size=len(time)),
    }
    found = habitus.forecast(pd.DataFrame({"time": time} | ids))
    assert found.forecast["accuracy"].mean() == pytest.approx(0.1, abs=0.005)
    assert found.findings["verdict"][0] == "like_chance"


def test_a_million_places_neither_slow_it_nor_hide_the_favourite():
    places = np.arange(2_000_000) * (np.arange(2_000_000) % 2)
    found = guesses((places.tolist(), MONDAY + 600 * np.arange(len(places))))
    assert np.mean(found.rank == 0) == pytest.approx(0.5, abs=1e-4)
    assert found.next_places[0, 0] == 0


@pytest.fixture(scope="module")
def taps():
    rows = city.taps(pa.record_batch({"id": np.arange(3000)}), city.Population(3000, 28, 5))
    table = rows.to_pandas().rename(columns={"card_id": "user_id", "station": "location_id"})
    return table.assign(time=table.pop("tap_time"), utc_offset_s=3600)


def test_on_taps_it_beats_both_baselines_and_knows_how_sure_it_is(spark, taps):
    found = habitus.forecast(taps)
    [means] = found.forecast_summary.itertuples()
    assert means.accuracy > 0.02 + max(means.accuracy_favourite, means.accuracy_markov)
    tenths = found.forecast_calibration.query("predictions >= 500")
    assert len(tenths) >= 8
    assert (tenths["accuracy"] - tenths["probability"]).abs().max() <= 0.05


def test_the_next_places_come_true_about_as_often_as_they_say(taps):
    last = taps.groupby("user_id").tail(2).index  # The last trip's entry and exit.
    earlier = taps.drop(last[1::2])
    ahead = habitus.next_places(earlier).merge(taps.loc[last[1::2]], on="user_id")
    assert ahead.groupby("user_id")["probability"].sum().max() <= 1
    ahead["hit"] = ahead["location_id_x"] == ahead["location_id_y"]
    by_rank = ahead.groupby("rank")[["hit", "probability"]].mean()
    assert by_rank["probability"].is_monotonic_decreasing
    assert by_rank["hit"].is_monotonic_decreasing
    assert by_rank["hit"].sum() == pytest.approx(by_rank["probability"].sum(), abs=0.1)


@pytest.mark.spark
def test_the_tables_agree_with_each_other_with_predictability_and_in_memory(frame, visits):
    found, bounds = habitus.forecast(frame), habitus.predictability(frame)
    scores = found.forecast.toPandas().sort_values("user_id", ignore_index=True)
    for name, function in (
        ("forecast", habitus.forecast_accuracy),
        ("next_places", habitus.next_places),
    ):
        tables = found[name].toArrow(), function(frame).toArrow(), function(as_table(visits))
        first, *others = (sorted(map(repr, table.to_pylist())) for table in tables)
        assert others == [first, first]
    hits = (scores["accuracy"] * scores["predictions"]).sum()
    for name in "hours", "history", "calibration":
        rows = found[f"forecast_{name}"].toPandas()
        assert (rows["accuracy"] * rows["predictions"]).sum() == pytest.approx(hits)
    pi_lz = bounds.predictability.toPandas().set_index("user_id")["pi_lz"]
    assert scores["pi_lz"].tolist() == pi_lz[scores["user_id"]].tolist()
    states = bounds.predictability_timeline.where("segment = 'all' AND bin_hours = 1").toPandas()
    hours = found.forecast_hours.toPandas().set_index("slot")
    assert hours["pi"][states["slot"]].tolist() == pytest.approx(states["pi"].tolist())
    assert f"a real forecast is right {scores['accuracy'].median():.1%}" in bounds.summary()[0]


def test_a_place_that_takes_over_a_row_of_the_memory_inherits_nothing_from_the_old_one():
    state = np.zeros(1, memory.FIELDS)[0]
    state["rows"], state["seen"], state["last"], state["before"] = memory.ROWS, 100, 1, 2
    state["visits"], state["successor"], state["after_wait"] = 5, 7, 7
    state["visits"][7], state["successor"][3] = 1, 4
    assert memory.admit(state, 9, np.zeros(10, np.int32)) == 7
    assert set(state["successor"]) == {-1, 4}
    assert set(state["after_wait"]) == {-1}
