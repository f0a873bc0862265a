"""Each released format has a stored lake here, with every table, that later versions must open."""

import json
import shutil
from collections import Counter
from itertools import count
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest
from deltalake import CommitProperties, write_deltalake

from habitus import HabitusError
from habitus.engine.choice import choose
from habitus.jobs.registry import JOBS
from habitus.lake.lake import Lake
from habitus.lake.runs import FORMAT_VERSION
from mishaps import age, at_moment, dying
from support import files_that_hold, rows, stored_tables

BY_A_DEAD_RUN = CommitProperties({"userMetadata": "habitus run 0dead"})


def unpack(version, root):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.tar.xz"), root)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_lake_opens_whole_and_takes_new_rows(lake, tmp_path, version):
    unpack(version, lake.root)
    stored = stored_tables(lake.root)
    opened = Lake(lake.root, JOBS.catalog, choose(None, lake.spark))
    for name in stored:
        assert len(opened.read(name).toArrow()) == len(stored[name])
    for name in "visits", "encounters", "usage", "rejects", "motifs", "pecs", "profile_model":
        assert stored[name]

    (tmp_path / "new.csv").write_text("user,time,location\nnew,2024-01-02 12:00,a\n")
    lake.ingest("visits", tmp_path / "new.csv")
    assert (
        lake.run("trajectories")["trajectories"].row_counts["trajectories"]
        == len(stored["trajectories"]) + 1
    )
    assert max(rows(lake.table("runs"), "format_version")) == (FORMAT_VERSION,)


@pytest.mark.spark
def test_journeys_of_format_1_gain_their_direction_and_are_not_stored_twice(lake_by_uri, tmp_path):
    lake = lake_by_uri
    unpack(1, tmp_path / "lake")
    for folder in (tmp_path / "lake").iterdir():
        if folder.name not in ("runs", "visits", "rejects"):
            shutil.rmtree(folder)
    count = len(rows(lake.table("visits").where("direction IS NULL")))
    user, time, offset, place = rows(
        lake.table("visits"), "user_id", "time", "utc_offset_s", "location_id"
    )[0]
    (tmp_path / "a.csv").write_text(
        f"user,time,utc_offset_s,location,exit_time,exit_location\n{user},{time},{offset},{place},{time},b\n"
    )
    counts = lake.ingest("visits", tmp_path / "a.csv").row_counts
    assert (counts["visits"], counts["corrected"]) == (1, 1)
    lake.vacuum()
    directions = Counter(rows(lake.table("visits"), "direction"))
    assert directions == {(None,): count - 1, ("entry",): 1, ("exit",): 1}


def test_ids_that_format_1_kept_as_floats_are_not_split_from_new_ones(lake, add):
    add("u,2024-01-02 12:00,a,")
    stored = deltalake.DeltaTable(lake.root / "visits")
    stored.update({"user_id": "'7.0'"})
    with pytest.raises(HabitusError, match=r"holds ids such as 7\.0.*--lake NEW"):
        add("7.0,2024-01-03 12:00,a,")
    lake.forget("7.0")
    assert rows(lake.table("visits")) == []


def test_reading_a_lake_of_format_1_changes_none_of_its_files(cli, lake, tmp_path):
    unpack(1, lake.root)
    before = sorted(lake.root.rglob("*"))
    cli("show", "--lake", lake.root)
    cli("export", "pecs", "--lake", lake.root, "--out", tmp_path / "pecs.csv")
    assert sorted(lake.root.rglob("*")) == before


def with_dead_runs(root):
    """A lake of format 1, a week after a `--replace` and a job died before their last commit."""
    unpack(1, root)
    in_force = stored_tables(root)
    for name in "visits", "motifs":
        some = deltalake.DeltaTable(root / name).to_pyarrow_table(engine="datafusion")[:2]
        write_deltalake(root / name, some, mode="overwrite", commit_properties=BY_A_DEAD_RUN)
    age(root, 8)
    assert stored_tables(root) != in_force
    return in_force


def test_the_migration_keeps_what_was_in_force_wherever_it_is_killed(lake, add):
    in_force = with_dead_runs(lake.root.with_name("original"))
    # What is neither moved nor written only makes each try slower.
    for name in set(in_force) - {"visits", "rejects", "motifs"}:
        shutil.rmtree(lake.root.with_name("original") / name)
    for moment in count():
        shutil.rmtree(lake.root, ignore_errors=True)
        shutil.copytree(lake.root.with_name("original"), lake.root)
        with dying(at_moment(moment)) as death:
            add("new,2024-01-02 12:00,a,")
        visits = lake.table("visits")
        assert visits.where("user_id != 'new'").count() == len(in_force["visits"])
        committed = max(rows(lake.table("runs"), "format_version")) > (1,)
        assert visits.where("user_id = 'new'").count() == committed
        assert lake.table("motifs").count() == len(in_force["motifs"])
        if not death:
            break
    assert moment > 10


@pytest.mark.only("spark")
@pytest.mark.spark
def test_delta_spark_migrates_a_lake_whose_version_in_force_is_over_a_week_old(lake, lake_by_uri):
    in_force = with_dead_runs(lake.root)
    # Each table costs Spark a query, and these are enough.
    for folder in lake.root.iterdir():
        if folder.name not in ("runs", "visits"):
            shutil.rmtree(folder)
    assert lake_by_uri.table("visits").count() == len(in_force["visits"])


def test_the_rows_of_a_first_ingest_that_died_in_format_1_are_not_revived(lake, add):
    dead = pa.table({"user_id": ["dead"], "time": pa.array([0], pa.timestamp("us", "UTC"))})
    write_deltalake(lake.root / "visits", dead, commit_properties=BY_A_DEAD_RUN)
    add("new,2024-01-02 12:00,a,")
    assert rows(lake.table("visits"), "user_id") == [("new",)]


def test_forget_removes_what_format_1_stored_against_the_rules(cli, lake, tmp_path):
    unpack(1, lake.root)
    [(user,), *_] = rows(lake.table("visits"), "user_id")
    runs = deltalake.DeltaTable(lake.root / "runs").to_pyarrow_table(engine="datafusion")
    ingest = next(run for run in runs.to_pylist() if run["job"] == "ingest") | {
        "run_id": "0old",
        "settings": json.dumps({"files": f"{user}-secret*"}),
        "summary": ["The commonest that do not: intranet/hr?q=secret (3)."],
        "versions_written": [],
    }
    write_deltalake(lake.root / "runs", pa.Table.from_pylist([ingest], runs.schema), mode="append")
    assert files_that_hold(lake.root, "secret")
    lake.forget(user)
    assert files_that_hold(lake.root, "secret") == files_that_hold(lake.root, user) == []
    assert lake.table("runs").count() == len(runs) + 2
    cli("report", "--lake", lake.root, "--out", tmp_path / "report.html")
