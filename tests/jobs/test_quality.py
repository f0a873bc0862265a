from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import habitus
from benchmarks.calibration import contacts, usage
from support import DAY, MONDAY, as_table
from twins import quality as twin
from twins.visits import Visit


def odd_people(seed):
    """People with all sorts of spans, paces and speeds, and three days with next to no rows."""
    rng, found = np.random.default_rng(seed), []
    for user in range(60):
        gap_s, spread = rng.choice([40, 61, 400, 30_000, 30_000, 30_000]), rng.choice([0.001, 1])
        time = MONDAY + int(rng.integers(70 * DAY))
        for _ in range(rng.choice([3, 20, 200])):
            place, time = int(rng.integers(4)), time + int(gap_s * rng.uniform(0.5, 1.5))
            end = time + 10 if rng.random() < 0.3 else None
            lat = 40 + place * spread
            found.append(Visit(f"u{user}", time, -7200, f"{user}-{place}", None, lat, 8.0, end))
    return [visit for visit in found if twin.day_of(visit) - MONDAY // DAY not in (30, 31, 45)]


@pytest.mark.parametrize("seed", range(3))
def test_flags_outages_and_volume_equal_their_twins(spark, seed):
    visits = odd_people(seed)
    found = habitus.quality(as_table(visits))
    users = found.user_quality.to_pylist()
    assert {user["user_id"]: user["flags"] for user in users} == twin.flags(visits)
    assert {flag for user in users for flag in user["flags"]} == set(
        found.user_quality.column_names[-4:]
    )
    assert all(user["bursts"] == ("bursts" in user["flags"]) for user in users)
    days = {(row["day"] - date(1970, 1, 1)).days: row for row in found.daily_volume.to_pylist()}
    assert {day for day, row in days.items() if row["outage"]} == twin.outages(visits) != set()
    assert +Counter({day: row["rows"] for day, row in days.items()}) == Counter(
        map(twin.day_of, visits)
    )
    present = Counter(day for _, day in {(visit.user, twin.day_of(visit)) for visit in visits})
    assert +Counter({day: row["users"] for day, row in days.items()}) == present


def steady(days):
    """Twenty people who are seen once on each of these days."""
    clock = [pd.Timestamp("2024-01-01 12:00") + timedelta(day) for day in days]
    return pd.DataFrame({"time": clock, "location_id": "a"}).merge(
        pd.DataFrame({"user_id": range(20)}), how="cross"
    )


def test_a_gap_of_months_is_one_outage_and_weekends_with_no_service_are_none(spark):
    found = habitus.quality(steady([*range(60), *range(140, 220)]))
    assert found.outages[["first_day", "days"]].values.tolist() == [[date(2024, 3, 1), 80]]
    assert "--since 2024-05-20 --until 2024-08-07" in found.summary()[-1]
    assert habitus.quality(steady([day for day in range(90) if day % 7 < 5])).outages.empty


def test_clean_data_gets_no_warning(spark):
    assert habitus.quality(steady(range(90))).summary() == [
        "The visits span 90 days, and the median person is seen on 90 of them. Of the rows, none "
        "have coordinates, none have an activity, and none have an end time."
    ]


def test_each_input_has_its_days_and_each_user_one_row(spark):
    met, used = contacts.chance_meetings(0), usage.same_services(0)
    found = habitus.quality(encounters=met, usage=used.assign(user_id=used["user_id"] + "0"))
    totals = found.daily_volume.groupby("input")["rows"].sum()
    assert totals.to_dict() == {"encounters": len(met), "usage": len(used)}
    users = found.user_quality.set_index("user_id")
    assert users.index.is_unique
    assert users.loc["10", "rows"] == (met[["user_a", "user_b"]] == "10").to_numpy().sum()
    assert users.loc[["10", "1190"], "input"].tolist() == ["encounters", "usage"]


def test_run_leads_with_the_flags_and_the_where_that_it_prints_leaves_them_out(cli, lake):
    lake.ingest("visits", as_table(visits := odd_people(0)))
    printed = cli("run", "--lake", lake.root)
    where = printed.split('--where "')[1].split('"')[0]
    assert printed.index(where) < printed.index("predictability (")
    lake.run("predictability", where=where)
    kept = {row.user_id for row in lake.table("predictability").collect()}
    assert kept == {user for user, flags in twin.flags(visits).items() if not flags}
