"""Which engine runs, and when none does."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import habitus
from habitus.engine import choice
from habitus.engine.choice import engine_of
from habitus.engine.scratch import scratch_folder
from support import as_table, random_visits, rows


@pytest.fixture
def choose(monkeypatch):
    """As in a process that has no session yet."""
    monkeypatch.setattr(choice, "_running_session", lambda: None)
    monkeypatch.delenv("HABITUS_ENGINE", raising=False)
    return choice.choose


@pytest.mark.parametrize(
    ("variables", "options", "name", "is_ours"),
    [
        ({}, {}, "embedded", True),
        ({}, {"stored": ["file:///data/lake"]}, "embedded", True),
        ({}, {"stored": ["s3://bucket/lake"]}, "embedded", True),
        ({}, {"engine": "spark"}, "spark", True),
        ({"HABITUS_ENGINE": "spark"}, {}, "spark", True),
        ({"HABITUS_ENGINE": "spark"}, {"engine": "embedded"}, "embedded", True),
        ({"HABITUS_SPARK_CONF": "spark.conf"}, {}, "spark", True),
        ({}, {"inputs": ["hdfs://host/taps"]}, "spark", True),
        ({"PYSPARK_GATEWAY_PORT": "1"}, {}, "spark", False),
        ({"SPARK_REMOTE": "sc://host"}, {}, "spark", False),
    ],
)
def test_the_engine_follows_the_request_and_then_the_surroundings(
    choose, monkeypatch, variables, options, name, is_ours
):
    for key, value in variables.items():
        monkeypatch.setenv(key, value)
    assert (choose(**options).name, choose(**options).is_ours) == (name, is_ours)


def test_an_engine_that_does_not_exist_or_cannot_read_a_path_is_refused(choose):
    with pytest.raises(habitus.HabitusError, match="did you mean 'spark'"):
        choose("sprak")
    with pytest.raises(habitus.HabitusError, match="Only Spark reads s3a://bucket/lake"):
        choose("embedded", stored=["s3a://bucket/lake"])


@pytest.mark.spark
def test_another_thread_gets_the_same_session_untouched(spark):
    before = spark.conf.getAll
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(habitus.session).result() is spark
    assert spark.conf.getAll == before


@pytest.mark.only("embedded")
def test_commands_that_only_read_start_no_engine_and_none_needs_java(spark, lake, tmp_path):
    def imported(*arguments):
        command = [
            sys.executable,
            "-X",
            "importtime",
            "-m",
            "habitus",
            *arguments,
            "--lake",
            lake.root,
        ]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PATH": "", "JAVA_HOME": ""}
        )
        assert done.returncode == 0, done.stderr[-500:]
        return {line.split()[-1] for line in done.stderr.splitlines()}

    lake.ingest("visits", spark.createDataFrame(as_table(random_visits(0))))
    assert "pysail" in imported("run")
    for arguments in (
        ["run"],
        ["show"],
        ["show", "visits", "--engine", "spark"],
        ["export", "motifs", "--out", tmp_path / "motifs.csv"],
        ["vacuum"],
    ):
        assert not {"pyspark", "pysail", "numba"} & imported(*arguments)


@pytest.mark.spark
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("", ["a.csv", "b [1].csv", "day=1/c.csv"]),
        ("/{a,x}.csv", ["a.csv"]),
        ("/[^a]*.csv", ["b [1].csv"]),
        ("/b \\[1\\].csv", ["b [1].csv"]),
        ("/*/?.csv", ["day=1/c.csv"]),
        ("/x*", None),
    ],
)
def test_both_engines_list_the_same_files_for_a_glob(spark, tmp_path, pattern, expected):
    folder = tmp_path / "in"
    (folder / "day=1").mkdir(parents=True)
    for name in "a.csv", "b [1].csv", "day=1/c.csv", "_SUCCESS", ".a.csv.crc":
        (folder / name).write_text("x")
    found = engine_of(spark).files.list_files(f"{folder}{pattern}")
    assert found == (expected and [f"{folder}/{name}" for name in expected])


@pytest.mark.spark
@pytest.mark.only("spark")
def test_local_spark_authenticates_its_ports_and_keeps_its_files_private(spark):
    assert spark.conf.get("spark.authenticate") == "true"
    assert spark.conf.get("spark.local.dir") == str(scratch_folder())


@pytest.mark.spark
@pytest.mark.only("spark")
def test_graphframes_algorithms_run_on_spark(spark):
    contacts = spark.sql(
        "SELECT user_a, user_b, TIMESTAMP '2024-01-01 12:00:00' AS time "
        "FROM VALUES ('a', 'b'), ('b', 'c'), ('x', 'y') AS pairs(user_a, user_b)"
    )
    components = habitus.encounter_graph(contacts).connectedComponents(algorithm="graphx")
    assert rows(components.groupBy("component").count(), "count") == [(2,), (3,)]
