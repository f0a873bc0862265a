"""Trajectories that are brought up to date equal those that are packed anew."""

import deltalake
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from habitus.jobs.trajectories import job
from support import as_table, random_visits, stored_tables


@pytest.fixture
def extensions(monkeypatch):
    """Gains an item each time that stored trajectories are built on."""
    calls, extended = [], job._extended

    def counting(*arguments, **options):
        calls.append(arguments)
        return extended(*arguments, **options)

    monkeypatch.setattr(job, "_extended", counting)
    return calls


def varied_visits(seed, category):
    """Some users have ends, some taps, and some the same coordinates at each visit to a place."""
    rows, rng = as_table(random_visits(seed)).to_pandas(), np.random.default_rng(seed)
    user = rows["user_id"].str[1:].astype(int)
    rows["end_time"] = (rows["time"] + np.timedelta64(60, "s")).where(user % 3 == 0)
    rows["direction"] = np.where(user % 4 == 1, rng.choice(["entry", "exit"], len(rows)), None)
    rows["lat"] = rows["lat"].where(user % 2 == 0, rows["lat"].round(2)).where(user != 5)
    rows["lon"] = rows["lon"].where(user != 5)
    rows["category"] = rng.choice(category, len(rows))
    return pa.Table.from_pandas(rows.sort_values("time"), preserve_index=False)


def assert_as_if_packed_anew(lake):
    lake.run("trajectories")
    brought_up_to_date = stored_tables(lake.root)
    lake.run("trajectories", force=True)
    assert brought_up_to_date == stored_tables(lake.root)


@pytest.mark.parametrize(
    ("category", "extended"),
    [
        pytest.param([None], 2, marks=pytest.mark.spark),
        (["Bar", "Office", "Zoo"], 2),
        (["Bar", "Zoo", None], 0),
    ],
)
def test_later_days_and_a_late_file_give_the_tables_of_packing_anew(
    lake, extensions, category, extended
):
    rows = varied_visits(len(category), category)
    early, last = rows[: len(rows) * 3 // 4], rows[len(rows) * 3 // 4 :]
    is_late = pc.or_(pa.array(np.arange(len(early)) % 9 == 0), pc.equal(early["user_id"], "u2"))
    lake.ingest("visits", early.filter(pc.invert(is_late)))
    lake.run("trajectories")
    for added in last, early.filter(is_late):
        lake.ingest("visits", added)
        lake.vacuum()
        assert_as_if_packed_anew(lake)
    assert len(extensions) == extended


@pytest.mark.parametrize("change", ["a correction", "another program", "forget", "a setting"])
def test_any_other_change_packs_anew(lake, extensions, change):
    rows = as_table(random_visits(0)).sort_by("time")
    lake.ingest("visits", rows[:-50])
    lake.run(
        "trajectories", settings={"trajectories.max_rows": 100} if change == "a setting" else {}
    )
    if change == "a correction":
        lake.ingest("visits", rows[:1].set_column(5, "activity", pa.array(["corrected"])))
    if change == "another program":
        deltalake.DeltaTable(lake.root / "visits").update(
            {"activity": "'other'"}, predicate="user_id = 'u1'"
        )
    if change == "forget":
        lake.forget("u1")
    lake.ingest("visits", rows[-50:])
    assert_as_if_packed_anew(lake)
    assert not extensions


def test_forget_leaves_no_record_of_the_day_on_which_a_persons_file_began(lake):
    def first_days():
        runs = stored_tables(lake.root, with_runs=True)["runs"]
        return [day for run in runs if (day := dict(run["remembered"]).get("first_us"))]

    rows = as_table(random_visits(0))
    for is_theirs in False, True:
        lake.ingest("visits", rows.filter(pc.equal(pc.equal(rows["user_id"], "u1"), is_theirs)))
    assert len(first_days()) == 2
    lake.forget("u1")
    assert first_days() == []
