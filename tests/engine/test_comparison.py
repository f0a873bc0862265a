"""Both engines give the same tables. A process runs one engine, so the embedded one is a child."""

import os
import subprocess
import sys

import deltalake
import numpy as np
import pyarrow as pa
import pytest
from chispa import assert_df_equality

import habitus
from habitus.jobs.registry import JOBS
from habitus.udfs.synth import encounters, usage, visits
from support import in_one_order

pytestmark = [pytest.mark.spark, pytest.mark.only("spark")]

FIRST = """
lake.ingest("visits", folder / "visits.csv", timezone="America/New_York")
lake.ingest("encounters", folder / "encounters.parquet")
lake.ingest("usage", folder / "usage.jsonl.gz", timezone="America/New_York")
lake.run(settings={"usage.sample_users": 25, "encounters.protocol": True})
lake.ingest("users", folder / "users.csv")
lake.compare("ticket", where="age > 20")
"""
# Done to the lake that the other engine wrote.
SECOND = """
assert lake.ingest("visits", folder / "visits.csv", timezone="America/New_York").changes == {}
assert lake.ingest("encounters", folder / "encounters.parquet").changes == {}
assert all(run.unchanged for run in lake.run("motifs", "profiles").values())
counts = lake.ingest("visits", folder / "more.csv", timezone="America/New_York").row_counts
assert (counts["visits"], counts["corrected"]) == (1, 1)
lake.run("trajectories")
"""
CHILD = """
import pathlib, sys, habitus
folder = pathlib.Path(sys.argv[1])
lake = habitus.open_lake(folder / sys.argv[2], engine="embedded")
"""


def on_both_engines(spark, folder, program, embedded_lake, spark_lake):
    child = subprocess.Popen(
        [sys.executable, "-c", CHILD + program, folder, embedded_lake],
        env=os.environ | {"PATH": ""},
    )
    exec(program, {"folder": folder, "lake": habitus.open_lake(folder / spark_lake, spark)})
    assert child.wait() == 0


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    """The lakes `embedded` and `spark`. Their data spans a clock change, and has bad rows."""
    folder = tmp_path_factory.mktemp("engines")
    people, population = pa.record_batch({"id": np.arange(70)}), visits.Population(70, 35, 0)

    def in_march(table):
        local = table["time"].dt.tz_localize(None) + np.timedelta64(56, "D")
        return table.assign(time=local.dt.strftime("%Y-%m-%d %H:%M:%S")).drop(columns="offset")

    rows = in_march(visits.visits(people, population).to_pandas())
    rows.loc[5, "time"], rows.loc[6, "lat"] = "soon", 999
    rows.to_csv(folder / "visits.csv", index=False)
    rows[:2].assign(category="Zoo", user_id=[rows["user_id"][0], "new"]).to_csv(
        folder / "more.csv", index=False
    )
    visits.users(people, population).to_pandas().to_csv(folder / "users.csv", index=False)
    encounters.encounters(people[:30], visits.Population(30, 35, 0)).to_pandas().to_parquet(
        folder / "encounters.parquet"
    )
    records = in_march(usage.usage(people, visits.Population(70, 7, 0)).to_pandas())
    records.drop(columns="scene").to_json(folder / "usage.jsonl.gz", orient="records", lines=True)
    on_both_engines(spark, folder, FIRST, "embedded", "spark")
    return folder


def assert_equal_tables(spark, folder, names):
    def read(lake, name):
        table = deltalake.DeltaTable(folder / lake / name).to_pyarrow_table(engine="datafusion")
        schema = None if name == "users" else JOBS.catalog[name].ddl()
        return spark.createDataFrame(in_one_order(table), schema)

    for name in names:
        assert_df_equality(read("embedded", name), read("spark", name))


def test_every_job_gives_equal_tables(spark, folder):
    names = [name for name in JOBS.catalog if name != "runs"]
    assert_equal_tables(spark, folder, names)
    empty = {name for name in names if not deltalake.DeltaTable(folder / "spark" / name).count()}
    assert empty == {"set_aside", "outages", "encounters_derived", "profile_moves"}


def test_each_engine_reads_and_extends_the_lake_that_the_other_wrote(spark, folder):
    on_both_engines(spark, folder, SECOND, "spark", "embedded")
    assert_equal_tables(spark, folder, ["visits", "ingested", "trajectories"])


def test_delta_spark_opens_what_the_embedded_engine_wrote(spark, folder):
    for name in "visits", "runs", "recs", "trajectories":
        path = folder / "embedded" / name
        table = spark.read.format("delta").load(str(path))
        assert [column.metadata["comment"] for column in table.schema] == [
            column.comment for column in JOBS.catalog[name].columns
        ]
        assert len(table.toArrow()) == deltalake.DeltaTable(path).count() > 0
