"""When a job runs again, what it says, and the lake's upkeep."""

import shutil
from datetime import date
from importlib.resources import files

import deltalake
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from habitus import HabitusError
from habitus.engine import sizing
from habitus.engine.choice import choose
from habitus.jobs.registry import JOBS
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.model import digest
from habitus.model.paths import WEIGHTS_FILE
from habitus.model.settings import Settings
from habitus.pipeline import fingerprint
from mishaps import at, dying
from support import as_table, random_visits, rows, stored_tables


@pytest.fixture(scope="module")
def frame(spark):
    return spark.createDataFrame(as_table(random_visits(0, days=45)))


def test_a_job_reruns_only_for_new_inputs_or_settings_and_late_data_moves_no_period(lake, frame):
    def run(**options):
        return lake.run("regularity", **options)["regularity"].run_id

    is_early = F.col("time") < F.timestamp_seconds(F.lit(1_704_412_800 + 18_000))  # 5 January
    lake.ingest("visits", frame.where(~is_early))
    first = run()
    assert run(settings={"motifs.min_days": 9}) == first

    lake.ingest("visits", frame)
    assert run() != first
    assert set(rows(lake.table("regularity"), "period_start")) == {(date(2024, 1, 5),)}
    assert "5 days of data before them" in " ".join(lake.run("regularity")["regularity"].summary)

    packed = lake.table("trajectories").agg(F.sum("visits")).first()
    run(since="2024-01-10", until="2024-01-23")
    assert set(rows(lake.table("regularity"), "period_start")) == {(date(2024, 1, 10),)}
    assert lake.table("trajectories").agg(F.sum("visits")).first() == packed


def test_a_newer_format_is_refused(spark, lake):
    Lake(lake.root, JOBS.catalog, choose(None, spark)).commit(
        Run("ingest", "{}", format_version=99)
    )
    with pytest.raises(HabitusError, match=r"has format 99.*upgrade habitus"):
        lake.table("runs")


def ran(lake, *jobs, **options):
    """The jobs that were really run."""
    before = lake.table("runs").count()
    lake.run(*jobs, **options)
    return [job for _, job in sorted(rows(lake.table("runs"), "number", "job"))[before:]]


def test_force_runs_the_named_job_again_and_not_its_feeder(cli, lake, frame):
    lake.ingest("visits", frame)
    assert ran(lake, "regularity") == ["trajectories", "regularity"]
    assert ran(lake, "regularity", force=True) == ["regularity"]
    assert "unchanged" not in cli("regularity", "--lake", lake.root, "--force")


def test_a_result_that_cannot_be_read_is_computed_again(cli, lake, frame):
    lake.ingest("visits", frame)
    lake.run("regularity")
    whole = stored_tables(lake.root)
    shutil.rmtree(lake.root / "regularity_places")
    assert "has been deleted; run `habitus regularity`" in cli(
        "show", "regularity_places", "--lake", lake.root, code=2
    )
    assert ran(lake, "regularity") == ["regularity"]
    for file in (lake.root / "regularity").glob("*.parquet"):
        file.unlink()
    assert ran(lake, "regularity") == ["regularity"]
    deltalake.DeltaTable(lake.root / "regularity").delete("user_id = 'u1'")
    assert ran(lake, "regularity") == ["regularity"]
    assert stored_tables(lake.root) == whole


def test_a_deleted_input_can_be_ingested_again_and_another_programs_change_is_noticed(lake, frame):
    lake.ingest("visits", frame)
    lake.run("trajectories")
    shutil.rmtree(lake.root / "visits")
    assert lake.ingest("visits", frame).row_counts["visits"] == frame.count()
    assert ran(lake, "trajectories") == ["trajectories"]
    deltalake.DeltaTable(lake.root / "visits").delete("user_id = 'u1'")
    assert ran(lake, "trajectories") == ["trajectories"]
    assert ("u1",) not in rows(lake.table("trajectories"), "user_id")


def test_a_job_is_sized_by_its_table_whatever_the_runs_counted(lake, frame, monkeypatch):
    with dying(at("publish", "visits", done=True)):
        lake.ingest("visits", frame)
    assert lake.ingest("visits", frame).row_counts["visits"] == 0
    sizes, sized_for = [], sizing.sized_for
    monkeypatch.setattr(
        sizing, "sized_for", lambda spark, rows: sizes.append(rows) or sized_for(spark, rows)
    )
    lake.run("trajectories")
    assert sizes == [frame.count()]


@pytest.fixture
def edit(monkeypatch):
    """Has one of habitus's modules read differently."""
    source = digest._source

    def edit(module):
        assert source(module)
        monkeypatch.setattr(digest, "_source", lambda name: source(name) + "#" * (name == module))

    return edit


def test_a_job_runs_again_for_the_code_tables_and_settings_that_it_uses_and_no_others(
    lake, add, frame, edit, monkeypatch, tmp_path
):
    lake.ingest("visits", frame)
    add("u1,2024-01-02 12:00,mail", kind="usage", header="user,time,service")
    jobs = "regularity", "usage"
    lake.run(*jobs)
    for module in "habitus.cli.app", "habitus.jobs.usage.report", "habitus.native.motifs.markov":
        edit(module)
        assert ran(lake, *jobs) == []
    assert ran(lake, "trajectories", *jobs, settings={"seed": 1}) == ["regularity", "usage"]
    lake.run(*jobs)

    shutil.copytree(files("habitus.conf"), tmp_path / "conf")
    with (tmp_path / "conf/taxonomies/scenes.toml").open("a") as scenes:
        scenes.write("# edited\n")
    monkeypatch.setattr(fingerprint, "files", lambda package: tmp_path / "conf")
    assert ran(lake, *jobs) == ["usage"]
    edit("habitus.native.regularity")
    assert ran(lake, *jobs) == ["regularity"]
    edit("habitus.native.shared.sphere")
    assert ran(lake, *jobs) == ["trajectories", "regularity", "usage"]


def test_every_job_whose_code_reads_the_forecasts_weights_depends_on_them():
    def reads_weights(job):
        found, pending = set(), [job.module("job")]
        while pending:
            found.add(module := pending.pop())
            pending += set(digest._imported_by(module)) - found
        return "habitus.udfs.forecast" in found

    readers = {name for name, job in JOBS.items() if reads_weights(job)}
    assert readers >= {"forecast", "predictability", "compare"}
    assert readers == {n for n, job in JOBS.items() if WEIGHTS_FILE in job.reads(Settings()).files}


def test_show_says_that_a_result_covers_a_span_or_is_out_of_date(cli, lake, add, frame):
    lake.ingest("visits", frame)
    lake.run("regularity", since="2024-01-08")
    for table in ["regularity"], []:
        assert "It covers only the data since 2024-01-08." in cli(
            "show", *table, "--lake", lake.root
        )
    add("u1,2024-01-02 12:00,a,")
    assert "The data has changed since" in cli("show", "regularity", "--lake", lake.root)


def test_vacuum_joins_the_files_of_daily_ingests_and_no_job_runs_again(lake, add):
    for day in range(1, 9):
        add(f"u,2012-04-{day:02} 12:00,a,")
    lake.run("trajectories")
    before = stored_tables(lake.root, with_runs=True)
    lake.vacuum()
    assert [
        len(deltalake.DeltaTable(lake.root / name).file_uris()) for name in ("visits", "runs")
    ] == [1, 1]
    assert len(list((lake.root / "visits").glob("*.parquet"))) == 9
    lake.vacuum(keep_hours=0)
    assert len(list((lake.root / "visits").glob("*.parquet"))) == 1
    assert stored_tables(lake.root, with_runs=True) == before
    assert ran(lake, "trajectories") == []


def test_each_job_says_how_many_users_it_left_out_and_why(lake, add, frame):
    lake.ingest("visits", frame)
    add("few,2024-01-02 12:00,a,")
    usage = ["u1,2024-01-02 12:00,mail,500", "u2,2024-01-02 12:00,mail,1"]
    add(*usage, kind="usage", header="user,time,service,count")
    contacts = ["a,b,2024-01-02 12:00,60", "a,c,2024-01-02 12:00,900000"]
    add(*contacts, kind="encounters", header="a,b,time,duration")
    runs, everyone = lake.run(), lake.table("trajectories").count()
    analysed = {
        "motifs": lake.table("user_motifs"),
        "predictability": lake.table("predictability").dropna(subset="pi_lz"),
        "regularity": lake.table("regularity"),
        "profiles": lake.table("profile_features"),
    }
    for job, table in analysed.items():
        left_out = everyone - table.select("user_id").distinct().count()
        [line] = [line for line in runs[job].summary if line.startswith("Left out")]
        assert line.startswith(f"Left out {left_out} user")
        assert f"({job}.min_" in line
    assert "Left out 1 user without more than 100 records a day" in str(runs["usage"].summary)
    assert "Left out 1 user whose every row is too long" in str(runs["encounters"].summary)


def test_a_user_of_fixes_with_no_stay_is_counted(lake, add):
    lines = [
        f"{user},2012-04-01 12:{n:02},{47 + n * speed},8"
        for user, speed in (("a", 0), ("b", 0.01))
        for n in range(40)
    ]
    add(*lines, header="user,time,lat,lon", timezone="UTC", rows="fixes")
    assert (
        lake.run("trajectories")["trajectories"]
        .summary[-1]
        .startswith("Left out 1 user with no stay of 30 minutes")
    )


def test_a_refusal_stops_no_other_job_from_python_or_from_the_command_line(cli, lake, frame):
    lake.ingest("visits", frame)
    with pytest.raises(HabitusError, match="max_motifs"):
        lake.run("motifs", "regularity", settings={"motifs.max_motifs": 1})
    assert lake.table("regularity").count()
    printed = cli("run", "--lake", lake.root, "--set", "motifs.max_motifs=1", code=2)
    assert "motifs (not run)" in printed
    assert lake.table("predictability").count()


def test_a_table_of_another_program_is_neither_written_nor_cleaned(lake, frame):
    lake.ingest("visits", frame)
    lake.run("regularity")
    shutil.rmtree(lake.root / "regularity_places")
    for value in 1, 2:
        deltalake.write_deltalake(
            lake.root / "regularity_places", pa.table({"mine": [value]}), mode="overwrite"
        )
    theirs = sorted((lake.root / "regularity_places").rglob("*"))
    with pytest.raises(HabitusError, match="regularity_places is not a habitus table"):
        lake.run("regularity")
    lake.vacuum(keep_hours=0)
    lake.forget("u1")
    assert sorted((lake.root / "regularity_places").rglob("*")) == theirs
