"""A command that dies, a write that fails, another program and a second writer lose nothing."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pyarrow as pa
import pytest

import habitus
from habitus.engine.choice import choose
from habitus.engine.delta.local import LocalStore
from habitus.jobs.registry import JOBS
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.model.errors import BusyLakeError
from mishaps import age, at, at_moment, dying, optimize_and_vacuum
from support import ENGINE, as_table, random_visits, rows, stored_tables

# Dies like a killed driver, with no clean-up, just before the step argv[1] of the store.
DYING = """
import os, signal, sys
from habitus.cli import main
from habitus.engine.delta.local import LocalStore

setattr(LocalStore, sys.argv[1], lambda *_: os.killpg(0, signal.SIGKILL))
main(sys.argv[2:])
"""
# Starts its engine, says so, and ingests each of its files as soon as it is told to.
WRITER = """
import sys, habitus
lake = habitus.open_lake(sys.argv[1], engine="embedded")
print("ready", flush=True)
sys.stdin.readline()
for path in sys.argv[2:]:
    lake.ingest("visits", path)
"""
SWAP = {"replace": True, "since": "2012-04-02", "until": "2012-04-09"}


@pytest.fixture(scope="module")
def halves(spark):
    table = as_table(random_visits(1, users=4))
    return [spark.createDataFrame(half) for half in (table[:50], table[50:])]


def ten_days():
    return [f"u{user},2012-04-{day:02} 12:00,a," for day in range(1, 11) for user in range(50)]


def five(day):
    return [f"new{user},2012-04-{day:02} 12:00,a," for user in range(5)]


def reopened(lake):
    """What a reader finds, and then what any other program does."""
    lake.table("runs")
    return stored_tables(lake.root)


@pytest.mark.parametrize("job", ["ingest", "trajectories"])
def test_a_command_that_dies_at_any_step_has_happened_wholly_or_not_at_all(
    lake, halves, tmp_path, job
):
    def command():
        return lake.ingest("visits", halves[1]) if job == "ingest" else lake.run(job)

    lake.ingest("visits", halves[0])
    lake.run("trajectories")
    if job != "ingest":
        lake.ingest("visits", halves[1])
    shutil.copytree(lake.root, tmp_path / "before")
    before, _, after, outcomes = reopened(lake), command(), reopened(lake), []
    for moment in count():
        shutil.rmtree(lake.root)
        shutil.copytree(tmp_path / "before", lake.root)
        with dying(at_moment(moment)) as death:
            command()
        if not death:
            break
        outcomes.append([before, after].index(reopened(lake)))
        command()
        assert reopened(lake) == after
        assert not list(lake.root.glob("_staging/*"))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@pytest.mark.parametrize(("committed", "left"), [(False, 500), (True, 105)])
def test_a_killed_replace_stays_as_it_fell(lake, add, committed, left):
    add(*ten_days())
    with dying(at("write", "runs", done=committed)) as death:
        add(*five(2), **SWAP)
    assert death
    assert lake.table("visits").count() == left
    with pytest.raises(habitus.HabitusError, match="no rows of 'nobody'"):
        lake.forget("nobody")
    add(*five(20))
    assert lake.table("visits").count() == left + 5
    said = "Removed 400 stored rows" in str(rows(lake.table("runs"), "summary"))
    assert said == committed


@pytest.mark.parametrize("committed", [False, True])
def test_a_killed_first_ingest_never_changes_what_its_rows_mean(lake, add, committed):
    def fixes(day, **options):
        lines = [f"u,2012-04-{day:02} 12:{minute:02},47,8" for minute in range(40)]
        add(*lines, header="user,time,lat,lon", timezone="UTC", **options)

    with dying(at("write", "runs", done=committed)):
        fixes(1, rows="fixes")
    fixes(2, rows=None if committed else "fixes")
    fixes(1, rows="fixes")
    assert " 2 visits of 1 user" in lake.run("trajectories")["trajectories"].summary[0]


@pytest.mark.parametrize(("step", "kept"), [("write", False), ("publish", True)])
def test_a_killed_process_leaves_a_lake_that_the_next_completes_and_no_scratch(
    lake, tmp_path, step, kept
):
    source, scratch = tmp_path / "a.csv", tmp_path / "scratch"
    source.write_text("user,time,location\nu,2012-04-01 12:00,a\n")
    scratch.mkdir()
    command = [sys.executable, "-c", DYING, step, "ingest", "visits", source, "--lake", lake.root]
    variables = os.environ | {"TMPDIR": str(scratch), "HABITUS_ENGINE": "embedded"}
    assert subprocess.run(command, start_new_session=True, env=variables).returncode == -9
    assert list(lake.root.glob("_staging/*/visits/*.parquet"))
    if kept:
        assert lake.table("visits").count() == 1
    else:
        with pytest.raises(habitus.HabitusError, match="no lake"):
            lake.table("visits")
    assert lake.ingest("visits", source).row_counts["visits"] == (not kept)
    assert rows(lake.table("visits"), "user_id") == [("u",)]
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("committed", [False, True])
def test_an_old_lake_works_after_a_killed_run_and_another_programs_upkeep(
    cli, lake, halves, tmp_path, committed
):
    for half in halves:
        lake.ingest("visits", half)
    lake.run("regularity")
    age(lake.root, 8)
    moment = (
        at("publish", "regularity_summary", done=True)
        if committed
        else at("write", "runs", done=False)
    )
    with dying(moment) as death:
        lake.run("regularity", settings={"regularity.very_regular": 9})
    assert death
    age(lake.root, 8)
    optimize_and_vacuum(lake.root)

    assert "chronologies" in cli("show", "regularity_places", "--lake", lake.root)
    shares = {share for (share,) in rows(lake.table("regularity_frequency"), "very_regular_share")}
    assert shares == {1.0 if committed else 0.0}
    cli("report", "--lake", lake.root, "--out", tmp_path / "report.html")
    settings = {"regularity.very_regular": 9} if committed else {}
    assert lake.run("regularity", settings=settings)["regularity"].unchanged
    lake.forget("u1")
    assert ("u1",) not in rows(lake.table("visits"), "user_id")


@pytest.mark.only("spark")
@pytest.mark.spark
def test_delta_spark_keeps_the_same_rules(spark, lake, lake_by_uri, tmp_path):
    def ingest(lines, **options):
        frame = spark.createDataFrame(
            pd.DataFrame(
                [line.split(",")[:3] for line in lines], columns=["user", "time", "location"]
            )
        )
        return lake_by_uri.ingest("visits", frame, **options)

    ingest(ten_days())
    age(lake.root, 8)
    with dying(at("publish", "visits", done=True)) as death:
        ingest(five(2), **SWAP)
    assert death
    optimize_and_vacuum(lake.root, keep_hours=0)
    assert lake_by_uri.table("visits").count() == 105
    assert len(stored_tables(lake.root)["visits"]) == 105
    assert not list(lake.root.glob("_staging/*"))

    # As on a store with no lock, where two writers have read the same runs.
    first, second = (Lake(lake_by_uri.root, JOBS.catalog, choose(None, spark)) for _ in range(2))
    first.commit(Run("ingest", "{}"))
    with pytest.raises(BusyLakeError):
        second.commit(Run("ingest", "{}"))


def test_a_write_that_fails_is_one_line_and_changes_nothing(cli, lake, halves, monkeypatch):
    lake.ingest("visits", halves[0])
    before, stage = stored_tables(lake.root), LocalStore.stage

    def failing(store, rows, folder):
        return stage(store, rows.where("raise_error('No space left on device') IS NULL"), folder)

    monkeypatch.setattr(LocalStore, "stage", failing)
    *_, message, summary = cli("trajectories", "--lake", lake.root, "--json", code=1).splitlines()
    assert "No space left on device" in message
    assert json.loads(summary) == {"runs": [], "error": message.removeprefix("Error: ")}
    assert stored_tables(lake.root) == before
    assert not list(lake.root.glob("_staging/*"))


def test_two_ingests_at_once_lose_no_row_and_double_none(lake, halves):
    first, second = halves
    overlapping = [first.union(second.limit(20)), second]
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda frame: lake.ingest("visits", frame), overlapping))
    everything = rows(first.union(second), "user_id", "time", "location_id")
    assert rows(lake.table("visits"), "user_id", "time", "location_id") == everything
    assert sum(run.row_counts["visits"] for run in runs) == len(everything)


@pytest.mark.spark
def test_two_processes_that_write_in_the_same_instant_lose_nothing(lake, tmp_path):
    """The other process runs the embedded engine, and this one the suite's."""
    paths, expected = {"here": [], "there": []}, set()
    for writer, own in paths.items():
        for day in range(1, 2 if (writer, ENGINE) == ("here", "spark") else 5):
            lines = "".join(f"{user},2012-04-{day:02} 12:00,a\n" for user in (writer, "both"))
            own.append(tmp_path / f"{writer}-{day}.csv")
            own[-1].write_text(f"user,time,location\n{lines}")
            expected |= {(writer, day), ("both", day)}
    command = [sys.executable, "-c", WRITER, lake.root, *paths["there"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"ready\n"
        other.stdin.close()
        for path in paths["here"]:
            lake.ingest("visits", path)
    assert other.returncode == 0
    stored = [(user, time.day) for user, time in rows(lake.table("visits"), "user_id", "time")]
    assert sorted(stored) == sorted(expected)
    assert sum(
        dict(counts)["visits"] for (counts,) in rows(lake.table("runs"), "row_counts")
    ) == len(expected)


def test_without_a_lock_the_later_of_two_commits_is_refused(spark, lake, halves):
    lake.ingest("visits", halves[0])
    first, second = (Lake(lake.root, JOBS.catalog, choose(None, spark)) for _ in range(2))
    first.commit(Run("ingest", "{}"))
    with pytest.raises(BusyLakeError) as refusal:
        second.commit(Run("ingest", "{}"))
    assert (refusal.value.exit_code, lake.table("runs").count()) == (75, 2)


def test_users_who_pass_the_limit_only_together_are_all_kept(lake):
    users = pa.array(range(10_000)).cast(pa.string())
    times = pa.repeat("2024-01-01 08:00:00", len(users))
    lake.ingest("visits", pa.table({"user_id": users, "time": times, "location_id": users}))
    lake.run("trajectories", settings={"trajectories.max_rows": 1})
    assert lake.table("trajectories").count() == len(users)


def test_a_user_past_the_limit_is_set_aside_counted_and_named(cli, lake, halves):
    visits = halves[0].union(halves[1])
    lake.ingest("visits", visits)
    (_, kept), *_, (most, user) = sorted(
        (n, user) for user, n in visits.groupBy("user_id").count().collect()
    )
    printed = cli("trajectories", "--lake", lake.root, "--set", f"trajectories.max_rows={most - 1}")
    assert f"Set aside: {user} ({most} rows)." in printed
    assert rows(lake.table("set_aside")) == [(user, most)]
    packed = rows(lake.table("trajectories"), "user_id")
    assert (user,) not in packed
    assert (kept,) in packed
    assert user not in str(rows(lake.table("runs"), "summary"))
