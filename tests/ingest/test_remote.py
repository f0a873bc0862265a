"""Files that only Spark's file systems reach. Hadoop's viewfs stands in for a remote store."""

import gzip
import uuid
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from habitus import HabitusError
from habitus.engine.sizing import configured
from habitus.engine.spark.streams import ConnectStream
from habitus.ingest.read import tasks

pytestmark = [pytest.mark.spark, pytest.mark.only("spark")]


def text(prefix, place="a"):
    return "user,time,location\n" + "".join(
        f"{prefix}{n},2024-06-03 08:00,{place}\n" for n in range(40)
    )


@pytest.mark.parametrize("small_bytes", [10**6, 0], ids=["small", "large"])
def test_a_remote_folder_gives_the_rows_that_a_local_one_does(
    spark, read, write, monkeypatch, small_bytes
):
    write(text("plain"), "a b é.csv")
    write(text("broken", '"a\nb"'), "lines.csv")
    write(gzip.compress(text("packed").encode()), "no ending")
    write(text("gzip"), "b.csv.gz")
    folder = write("x", "_hidden.csv").parent
    with zipfile.ZipFile(folder / "c.zip", "w") as archive:
        archive.writestr("c.csv", text("zip"))
    (folder / "location=p").mkdir()
    for unit in "us", "ns":
        times = pa.array([datetime(2024, 6, 3, 6)], pa.timestamp(unit, "Europe/Rome"))
        pq.write_table(
            pa.table({"user.id": [unit], "time": times, "waited": pa.array([1], pa.time64("us"))}),
            folder / f"location=p/{unit}",
        )

    def found(source):
        rows = read(source, in_order=False)
        assert "_hidden.csv" in rows.notes[0]
        return sorted((row["user_id"], row["local"], row["location_id"]) for row in rows)

    mount = uuid.uuid4().hex
    settings = {
        f"fs.viewfs.mounttable.{mount}.link./data": folder.as_uri(),
        "spark.sql.files.maxPartitionBytes": "500",
        "spark.sql.files.openCostInBytes": "1",
    }
    monkeypatch.setattr(tasks, "SMALL_REMOTE_BYTES", small_bytes)
    with configured(spark, settings):
        remote = found([f"viewfs://{mount}/data"])
    assert len(remote) == 202
    assert remote == found(folder)
    assert {local for _, local, _ in remote} == {"2024-06-03 08:00"}


def test_spark_connect_refuses_a_file_over_2_gb_by_its_name(spark):
    listed = spark.range(1).select(F.lit(2**31).alias("length"))
    with pytest.raises(HabitusError, match=r"s3a://bucket/taps\.csv is over 2 GB"):
        ConnectStream(listed, "s3a://bucket/taps.csv")
