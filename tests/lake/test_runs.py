"""Which results are in force, and when a job runs again."""

from datetime import date

import pytest
from pyspark.sql import functions as F

from habitus import HabitusError
from habitus.lake.runs import Run
from habitus.lake.store import Lake
from support import as_table, random_visits, rows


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
    assert "5 days of data before them" in lake.run("regularity")["regularity"].summary[-1]

    packed = lake.table("trajectories").agg(F.sum("visits")).first()
    run(since="2024-01-10", until="2024-01-23")
    assert set(rows(lake.table("regularity"), "period_start")) == {(date(2024, 1, 10),)}
    assert lake.table("trajectories").agg(F.sum("visits")).first() == packed


def test_a_newer_format_is_refused(spark, lake):
    Lake(spark, lake.root).record(Run("ingest", "{}", format_version=99))
    with pytest.raises(HabitusError, match=r"has format 99.*upgrade habitus"):
        lake.table("runs")
