import csv
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from habitus.engine.sizing import configured
from habitus.jobs.motifs.spec import MotifSettings
from habitus.jobs.registry import JOBS
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.model.settings import load_settings
from support import as_table, random_visits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--help", "ingest"),
        (
            "ingest visits missing.csv --lake lake",
            "Error: There is no file or folder missing.csv; check the path.",
        ),
        ("motifs --lake lake --set motifs.min_day=3", "did you mean 'motifs.min_days'?"),
        ("motifs --lake lake --set motifs.min_days=soon", "motifs.min_days cannot be 'soon'"),
        ("run --lake lake", "There is no lake at lake; make one with `habitus ingest`."),
        ("run --lake lake --since 2024-02-01 --until 2024-01-01", "swap them"),
        ("ingest visits . --lake lake --replace", "--replace, --since and --until go together"),
        ("show motif --lake lake", "did you mean 'motifs'?"),
        ("export motifs --lake lake --out m.xlsx", ".parquet or .geojson"),
    ],
)
def test_help_and_mistakes_need_no_spark_and_no_numba(tmp_path, arguments, message):
    command = [sys.executable, "-X", "importtime", "-m", "habitus", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    imported = {
        line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import time")
    }
    errors = [line for line in done.stderr.splitlines() if not line.startswith("import time")]
    assert not {"numba", "pyspark"} & imported
    assert message in done.stdout + "".join(errors)
    assert (done.returncode, len(errors)) == (
        (0, 0) if arguments == "--help" else (66 if "There is no " in message else 2, 1)
    )
    assert not list(tmp_path.iterdir())


def test_set_wins_over_the_config_file(tmp_path):
    config = tmp_path / "habitus.toml"
    config.write_text("seed = 3\n[motifs]\nmin_days = 7\nmin_place_visits = 2\n")
    settings = load_settings(
        JOBS.sections, config, ["motifs.min_days=9", "regularity.start=2024-01-08"]
    )
    assert (
        settings.seed,
        settings[MotifSettings].min_days,
        settings[MotifSettings].min_place_visits,
    ) == (3, 9, 2)
    assert str(settings[RegularitySettings].start) == "2024-01-08"


def test_an_export_of_many_partitions_is_whole_and_in_order(
    cli, spark, lake, tmp_path, monkeypatch
):
    table = as_table(random_visits(2))
    lake.ingest("visits", spark.createDataFrame(table))
    monkeypatch.setattr("habitus.engine.sizing._ROWS_PER_PARTITION", 200)
    with configured(spark, {"spark.sql.adaptive.enabled": "false"}):
        cli("export", "visits", "--lake", lake.root, "--out", tmp_path / "out.parquet")
    keys = ["user_id", "time", "location_id"]
    expected = table.select(keys).sort_by([(key, "ascending") for key in keys])
    assert pq.read_table(tmp_path / "out.parquet", columns=keys).to_pylist() == expected.to_pylist()


def test_an_export_that_is_larger_than_its_memory_for_sorting_is_whole(
    cli, lake, tmp_path, monkeypatch
):
    users = [f"{number * 7919 % 600_000:0100}" for number in range(600_000)]
    lake.ingest(
        "visits",
        pa.table({"user": users, "time": ["2024-01-01 12:00"] * len(users), "location": users}),
    )
    monkeypatch.setattr("habitus.engine.delta.delta_rs._SORT_MEGABYTES", 100)
    cli("export", "visits", "--lake", lake.root, "--out", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["user_id"].to_pylist() == sorted(users)


def test_hostile_labels_stay_text_from_a_dry_run_to_an_export(cli, tmp_path):
    labels = ["=1+1", "-2+3", "-5", "[bold]a'b", "<script>alert(1)</script>", "$x^$\x1b[2J"]
    source, lake = tmp_path / "my rows é.csv", tmp_path / "a lake's [1]"
    source.write_text(
        "user,time,location\n"
        + "".join(f"007,2012-04-03 1{i}:00,{x}\n" for i, x in enumerate(labels))
    )

    assert "no column 'card'" in cli(
        "ingest", "visits", source, "--lake", lake, "--map", "user=card", code=2
    )
    assert "2012-04-03 13:00:00" in cli("ingest", "visits", source, "--lake", lake, "--dry-run")
    assert not lake.exists()
    assert "Read 6 rows: 6 kept, 0 duplicates, 0 rejected." in cli(
        "ingest", "visits", source, "--lake", lake
    )

    shown = cli("show", "visits", "--lake", lake)
    assert all(label in shown for label in labels[:5])
    assert "\x1b" not in shown
    assert "rejects" in cli("show", "--lake", lake)
    assert "run `habitus motifs` first" in cli("show", "motifs", "--lake", lake, code=2)

    for name in "out.csv", "out.parquet":
        cli("export", "visits", "--lake", lake, "--out", tmp_path / name)
    assert pq.read_table(tmp_path / "out.parquet")["location_id"].to_pylist() == labels
    exported = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["location_id"] for row in exported] == ["'=1+1", "'-2+3", *labels[2:]]
    assert exported[0]["time"] == "2012-04-03 10:00:00.000000Z"

    found = cli("run", "--lake", lake)
    assert all(
        name in found
        for name in ("--map activity=", "predictability.min_visits", "regularity.window_days")
    )
    cli("export", "runs", "--lake", lake, "--out", tmp_path / "runs.csv")
    assert '{""visits"":0}' in (tmp_path / "runs.csv").read_text()


def test_run_takes_the_names_of_jobs(cli, lake, frame):
    lake.ingest("visits", frame)
    cli("run", "regularity", "risk", "--lake", lake.root)
    done = {row["job"] for row in lake.table("runs").collect()}
    assert done == {"ingest", "trajectories", "regularity", "risk"}
    assert "did you mean 'risk'" in cli("run", "rsik", "--lake", lake.root, code=2)
