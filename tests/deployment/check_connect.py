"""Commands on a Spark Connect server, with their lake on S3."""

import os
import subprocess
import sys

from servers import BUCKET, free_port, serving
from support import stored_tables


def test_a_connect_server_gives_the_tables_of_the_embedded_engine(
    cli, inputs, other_inputs, job, platform, root, tmp_path
):
    port = free_port()
    variables = platform(
        {
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": port,
        }
    )
    server = (
        *("spark-submit", "--master", "local[2]", "--load-spark-defaults"),
        *("--properties-file", root / "conf/spark/cluster.conf"),
        *("--conf", "spark.sql.shuffle.partitions=2"),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    )
    ingests = (["ingest", *each] for each in {"visits": inputs, **other_inputs}.items())
    commands = *ingests, [job], ["show", "trajectories"], ["forget", "u0000001"]
    with serving(server, port, env=variables | {"PYSPARK_PYTHON": sys.executable}, cwd=tmp_path):
        for command in commands:
            subprocess.run(
                [sys.executable, "-m", "habitus", *command, "--lake", f"s3a://{BUCKET}/connected"],
                env=os.environ | {"SPARK_REMOTE": f"sc://127.0.0.1:{port}"},
                check=True,
            )
            cli(*command, "--lake", tmp_path / "local")
    assert stored_tables(f"s3://{BUCKET}/connected") == stored_tables(tmp_path / "local")
