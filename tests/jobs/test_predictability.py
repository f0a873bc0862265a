from collections import Counter, defaultdict

import numpy as np
import pytest

import habitus
from support import HOUR, MONDAY, as_table, rows
from twins import predictability as twin
from twins.visits import Visit, by_user


@pytest.fixture(scope="module")
def found(frame):
    return habitus.predictability(frame)


@pytest.fixture(scope="module")
def scored(visits):
    return {user: own for user, own in by_user(visits).items() if len(own) >= 20}


def pi_lz(visits):
    places = [visit.location for visit in visits]
    return twin.fano(twin.entropies(places)[2], len(set(places)))


def radius(visits):
    return twin.radius_of_gyration_m([v.lat for v in visits], [v.lon for v in visits])


def timeline(users, bin_hours):
    slots = defaultdict(list)
    for own in users:
        for slot, pi in twin.slot_predictability(own, bin_hours).items():
            slots[slot].append(pi)
    return {slot: pytest.approx((len(pis), np.mean(pis)), abs=1e-7) for slot, pis in slots.items()}


def timeline_of(found, segment, bin_hours):
    slots = rows(found.predictability_timeline, "segment", "bin_hours", "slot", "users", "pi")
    return {row[2]: row[3:] for row in slots if row[:2] == (segment, bin_hours)}


def test_each_user_equals_the_twin(found, visits):
    expected = {
        user: pytest.approx(
            (pi_lz(own) if len(own) >= 20 else None, radius(own), twin.engagement(own))
        )
        for user, own in by_user(visits).items()
    }
    users = rows(found.predictability, "user_id", "pi_lz", "radius_of_gyration_m", "engagement")
    assert {row[0]: row[1:] for row in users} == expected


@pytest.mark.parametrize("bin_hours", [1, 6, 24])
def test_everyones_timeline_equals_its_twin(found, scored, bin_hours):
    assert timeline_of(found, "all", bin_hours) == timeline(scored.values(), bin_hours)


def test_segments_are_quartiles(found, scored):
    by_radius = sorted(scored.values(), key=radius)
    sizes = dict(rows(found.predictability_segments, "segment", "users"))
    assert sizes["all"] == len(scored)
    assert all(abs(sizes[f"radius_q{q}"] - len(scored) / 4) < 1 for q in (1, 2, 3, 4))
    assert timeline_of(found, "radius_q1", 4) == timeline(by_radius[: sizes["radius_q1"]], 4)
    most_engaged = sorted(scored.values(), key=twin.engagement)[
        -sizes["engagement_q3"] - sizes.get("engagement_q4", 0) :
    ]
    assert timeline_of(found, "engagement_q3", 24) == timeline(
        most_engaged[: sizes["engagement_q3"]], 24
    )


def test_context_filters_each_user_to_one_activity(found, scored):
    expected = {}
    for user, own in scored.items():
        for activity, count in Counter(visit.activity for visit in own).items():
            if activity and count >= 20:
                within = pi_lz([visit for visit in own if visit.activity == activity])
                expected[user, activity] = pytest.approx((count, within, pi_lz(own)))
    assert {row[:2]: row[2:] for row in rows(found.predictability_context)} == expected


def test_the_regression_equals_plain_least_squares(found, scored):
    counts = np.array(
        [[sum(v.activity == f"act{a}" for v in own) for a in range(4)] for own in scored.values()]
    )
    shares, pis = (
        counts / counts.sum(axis=1)[:, None],
        np.array([pi_lz(own) for own in scored.values()]),
    )
    coefficients = np.linalg.lstsq(shares, pis)[0]
    errors = pis - shares @ coefficients
    fitted = rows(found.predictability_activities, "activity", "coefficient")
    assert [value for _, value in fitted] == pytest.approx(coefficients, abs=1e-6)
    [(users, r2, mae, r2_cv, mae_cv)] = rows(found.predictability_regression)
    assert (users, r2, mae) == pytest.approx(
        (len(pis), 1 - (errors**2).mean() / pis.var(), abs(errors).mean())
    )
    assert r2_cv < r2
    assert mae_cv > mae


def test_a_planted_rhythm_of_12_hours_is_found_and_the_shuffle_loses_it(spark):
    rng = np.random.default_rng(0)
    visits = [
        Visit(
            f"u{user}",
            MONDAY + hour * HOUR,
            0,
            str(rng.integers(30) * (rng.random() < 0.5 + 0.45 * np.cos(hour * np.pi / 6))),
        )
        for user in range(10)
        for hour in range(168 * 6)
    ]
    found = habitus.predictability(spark.createDataFrame(as_table(visits)))
    assert rows(found.predictability_rhythms, "period_hours", "significant") == [(12, True)] * 10
    peak = found.predictability_spectrum.where("segment = 'all'").orderBy("power").tail(1)[0]
    assert (round(peak.period_hours), peak.significant) == (12, True)
    assert peak.power_shuffled < peak.power / 20
    assert (
        found.predictability_wavelet.where("significant AND round(period_hours) = 12").count()
        == 168
    )


def test_shuffling_costs_a_routine_its_predictability_and_a_flat_week_has_no_rhythm(spark):
    visits = [Visit("u", MONDAY + hour * HOUR, 0, str(hour % 8)) for hour in range(168 * 2)]
    found = habitus.predictability(spark.createDataFrame(as_table(visits)))
    [(ordered, shuffled)] = rows(found.predictability, "pi_lz", "pi_lz_shuffled")
    assert ordered > 0.95 > 0.5 > shuffled
    assert rows(found.predictability_rhythms, "period_hours", "significant") == [(None, False)]
    assert found.predictability_spectrum.where("significant").isEmpty()


def test_short_histories_give_empty_summaries_and_the_reason(frame, visits):
    found = habitus.predictability(frame, min_visits=10**6)
    assert rows(found.predictability, "pi_lz") == [(None,)] * len(by_user(visits))
    assert found.predictability_timeline.isEmpty()
    assert "predictability.min_visits" in found.summary()[-1]
