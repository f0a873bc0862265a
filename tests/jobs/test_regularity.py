from datetime import date

import numpy as np
import pytest

import habitus
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.model.periods import Periods, cut_periods
from support import rows
from twins import regularity as twin


def test_scores_and_summaries_equal_their_twin(frame, visits):
    found, expected = habitus.regularity(frame, very_regular=0.5), twin.chronologies(visits)
    scores = rows(
        found.regularity, "user_id", "location_id", "period_start", "visits", "irregularity"
    )
    assert {row[:3]: row[3:] for row in scores} == {
        k: pytest.approx(v) for k, v in expected.items()
    }

    counts, values = np.array(list(expected.values())).T
    users = {user for user, *_ in expected}
    regular = {user for (user, *_), (_, value) in expected.items() if value <= 0.5}
    [total] = found.regularity_summary.collect()
    assert (total.chronologies, total.users) == (len(values), len(users))
    assert total.irregularity == pytest.approx(values.mean())
    assert total.irregularity_random == pytest.approx(values.mean(), abs=0.03)
    assert total.very_regular_share == pytest.approx((values <= 0.5).mean())
    assert total.very_regular_user_share == len(regular) / len(users)
    assert total.visits_correlation == pytest.approx(np.corrcoef(counts, values)[0, 1])

    by_place = dict(rows(found.regularity_places, "location_id", "irregularity"))
    assert by_place["7"] == pytest.approx(
        np.mean([v[1] for k, v in expected.items() if k[1] == "7"])
    )
    for table in "distribution", "categories", "places", "frequency":
        assert sum(n for (n,) in rows(found[f"regularity_{table}"], "chronologies")) == len(values)


def test_a_span_of_under_two_weeks_gives_empty_tables_and_the_reason(frame):
    found = habitus.regularity(frame, since="2024-01-03", until="2024-01-15")
    assert found.regularity.isEmpty()
    assert found.summary()[1:] == [
        "Only the data since 2024-01-03 until 2024-01-15.",
        "Regularity needs two whole windows of 7 days (regularity.window_days), but from "
        "2024-01-03 the data ends on 2024-01-15.",
    ]


@pytest.mark.parametrize(
    ("first", "last", "anchor", "expected"),
    [
        ("01-01", "01-28", None, ("01-01", 1, 4)),
        ("01-01", "01-27", None, ("01-01", 1, 3)),
        ("01-01", "01-13", None, ("01-01", 0, 4)),
        ("01-01", "03-01", None, ("01-01", 2, 4)),
        ("02-25", "04-01", "03-01", ("03-01", 1, 4)),
        ("01-20", "04-01", "03-01", ("02-02", 2, 4)),
        ("03-05", "04-30", "03-01", ("03-01", 2, 4)),
    ],
)
def test_periods_are_whole_and_keep_in_step_with_their_anchor(first, last, anchor, expected):
    def day(text):
        return text and date.fromisoformat(f"2024-{text}")

    start, count, windows = expected
    assert cut_periods(day(first), day(last), RegularitySettings(), day(anchor)) == Periods(
        day(start), count, windows, 7
    )
