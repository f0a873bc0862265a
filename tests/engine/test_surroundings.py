"""Containers, versions that do not fit, and a session's own settings."""

from unittest.mock import MagicMock

import pytest

import habitus
from habitus import HabitusError
from habitus.engine import machine
from habitus.engine.sizing import configured
from habitus.engine.spark import start
from support import rows

GIB = 2**30


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/pod/job",
            {"pod/cpu.max": "50000 100000", "pod/job/memory.max": GIB, "memory.max": "max"},
        ),
        ("0::/", {"cpu.max": "100000 100000", "memory.max": GIB}),
        (
            "2:memory:/not/mounted\n1:cpu,cpuacct:/",
            {
                "cpu/cpu.cfs_quota_us": 90_000,
                "cpu/cpu.cfs_period_us": 100_000,
                "memory/memory.limit_in_bytes": GIB,
            },
        ),
    ],
)
def test_a_container_is_sized_by_its_own_limits(tmp_path, monkeypatch, own, files):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    assert (machine.cores.__wrapped__(), machine.memory_bytes()) == (1, GIB)


@pytest.mark.parametrize(
    ("spark_version", "delta", "java", "said"),
    [
        ("4.2.0", "4.1.0", 25, "Delta 4.1.0 has no jar for Spark 4.2.0"),
        ("4.2.0", "4.4.1", 21, "needs Java 25, and this is Java 21"),
    ],
)
def test_versions_that_do_not_fit_are_named(
    tmp_path, monkeypatch, spark_version, delta, java, said
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho 'openjdk version \"{java}.0.1\"' >&2")
    (tmp_path / "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr("pyspark.__version__", spark_version)
    monkeypatch.setattr(start, "version", lambda package: delta)
    with pytest.raises(HabitusError, match=said):
        start.start_local([], [])


def test_a_users_packages_add_to_ours_and_mark_no_cache_complete(tmp_path, monkeypatch):
    session = MagicMock()
    monkeypatch.setattr(start, "SparkSession", session)
    monkeypatch.setattr(start, "jar_folder", lambda: tmp_path)
    monkeypatch.setattr("os.environ", {})
    start._start({"spark.jars.packages": "org.example:thing:1"})
    given = session.builder.config.call_args.kwargs["map"]["spark.jars.packages"]
    assert given.split(",") == [*start.packages(), "org.example:thing:1"]
    assert not (tmp_path / "complete").exists()


@pytest.mark.spark
@pytest.mark.only("spark")
def test_large_strings_and_bytes_change_no_result(spark, frame):
    expected = rows(habitus.motifs(frame).motifs)
    with configured(spark, {"spark.sql.execution.arrow.useLargeVarTypes": "true"}):
        assert rows(habitus.motifs(frame).motifs) == expected != []
