"""The shuffles and the odds behind the tests of chance."""

from collections import Counter

import numpy as np
import pytest

from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.native.encounters.chance import Odds, pair_p_values, unlikely_edges
from habitus.native.motifs.shuffling import crossed_days
from habitus.native.shared.chance import cumulative_hour_weights, redrawn_times, shuffled
from habitus.udfs.shared.strays import bulk_of
from support import DAY, HOUR, MONDAY, WEEK, packed
from twins import chance as twin

DRAWS = 4000
KEYS = np.random.default_rng(0).integers(2**63, size=DRAWS).astype(np.uint64)


def assert_evenly_spread(drawn, outcomes):
    assert len(outcomes) > 1
    expected = DRAWS / len(outcomes)
    assert Counter(drawn) == pytest.approx(dict.fromkeys(outcomes, expected), abs=5 * expected**0.5)


def orders_keeping_repeats(sequence):
    orders = shuffled(*packed([sequence] * DRAWS), KEYS, np.ones(DRAWS, bool)).reshape(DRAWS, -1)
    return list(map(tuple, orders.tolist()))


def test_a_history_with_no_repeat_gets_each_order_with_none_equally_often():
    sequence = 0, 1, 2, 0, 1, 3
    assert_evenly_spread(
        orders_keeping_repeats(sequence), twin.orders_with_as_many_repeats(sequence)
    )


def test_a_history_with_a_repeat_gets_exactly_the_orders_with_one():
    sequence = 0, 0, 1, 2, 1, 3
    assert set(orders_keeping_repeats(sequence)) == twin.orders_with_as_many_repeats(sequence)


def test_crossed_days_give_each_possible_result_equally_often():
    days = [(0, 1, 2), (3, 1, 4), (2, 0, 1, 3), (0, 1, 0, 2)]
    steps = np.tile(np.concatenate(days), DRAWS).astype(np.int16)
    bounds = np.cumsum([0, *map(len, days * DRAWS)]).astype(np.int32)
    every_day = np.arange(len(bounds), dtype=np.int32)
    crossed = crossed_days(steps, bounds, every_day[:-1], every_day[:: len(days)].copy(), KEYS)
    drawn = (
        tuple(tuple(day.tolist()) for day in np.split(own, bounds[1 : len(days)]))
        for own in crossed.reshape(DRAWS, -1)
    )
    assert_evenly_spread(drawn, twin.crossings(days))


def redrawn(seconds, events, days_with_data):
    """DRAWS times some seconds from a Monday, drawn anew within their weeks."""
    first = MONDAY // DAY
    odds = cumulative_hour_weights(
        events, first + np.array(days_with_data), range(first, first + 14)
    )
    time_us, bounds = np.tile(seconds, DRAWS) * 10**6, np.arange(DRAWS + 1) * len(seconds)
    drawn_us = redrawn_times(time_us, bounds.astype(np.int32), KEYS, WEEK * 10**6, odds)
    return drawn_us.reshape(DRAWS, -1) // 10**6


def test_redrawn_times_keep_their_week_and_the_daily_cycle_and_avoid_days_with_no_data():
    tuesdays_at_9_and_17 = np.bincount([33, 41], minlength=168)
    drawn = redrawn([WEEK + 5], tuesdays_at_9_and_17, [*range(9), *range(10, 14)])
    hours = {(day, hour) for day in (7, 8, 10, 11) for hour in (9, 17)}
    assert_evenly_spread((divmod(second // HOUR, 24) for second in drawn.ravel().tolist()), hours)


def test_a_burst_is_redrawn_as_one():
    gaps = np.diff(redrawn([0, 60, 3 * HOUR], np.ones(168), range(14))) % WEEK
    assert set(gaps[:, 0]) == {60}
    assert len(set(gaps[:, 1])) > DRAWS * 0.9


@pytest.mark.parametrize("seed", range(12))
def test_the_odds_of_a_pairs_runs_equal_their_twin(seed):
    rng, days, search = np.random.default_rng(seed), 16, np.array([0.5, 0.3, 0.2])
    met = sorted({*rng.choice(days, 2).tolist(), *list(range(seed % 2, days, 1 + seed % 3))[:6]})
    before = np.arange(days + 1.0)[:, None, None].repeat(2, axis=2)
    odds = Odds(np.zeros(days, np.int64), np.ones(days), before, search)
    presence = np.array(met, np.int32), np.array([0, len(met)], np.int32)
    runs = {
        (period, run[0], len(run)): twin.p_of_run(met, run, days, search[period - 1])
        for period in (1, 2, 3)
        for run in twin.longest_runs(met, period, 4)
    }
    assert pair_p_values(*presence, 4, odds) == pytest.approx([min(1, *runs.values())])
    for (period, first, support), p_value in runs.items():
        pec, edges = np.array([[first, support, 2]]), np.array([0, -1])
        unlikely = (
            unlikely_edges(presence, pec, edges, period, odds, p_value * factor)[0]
            for factor in (0.999, 1.001)
        )
        assert list(unlikely) == [0, 1]


@pytest.mark.parametrize("seed", range(20))
def test_the_bulk_of_the_days_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    far = rng.choice([-4000, -92, -91, 130, 131, 400], 3).repeat(rng.integers(1, 4, 3))
    days = np.concatenate([np.arange(400) % 40, far])
    found = bulk_of(days, np.ones(len(days), int), TrajectorySettings())
    first, last = twin.bulk(days.tolist())
    assert (found.first_day, found.last_day) == (first, last)
    assert found.stray_rows == sum(not first <= day <= last for day in days)
