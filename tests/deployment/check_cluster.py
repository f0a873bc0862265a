"""The manual's recipe, on S3 and a standalone cluster whose workers have no habitus."""

import os
import re
import shlex
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest
from pyarrow import fs

from servers import BUCKET, free_port, serving, wait_for
from support import stored_tables

# The data is tiny, and two commands share the cluster.
SIZES = "--conf", "spark.sql.shuffle.partitions=2", "--conf", "spark.cores.max=1"


def on_the_server():
    return {
        "spark.hadoop.fs.s3a.endpoint": os.environ["AWS_ENDPOINT_URL"],
        "spark.hadoop.fs.s3a.path.style.access": "true",
    }


@pytest.fixture
def cluster(environment, platform, s3, root, tmp_path):
    """What starts a command of habitus by the recipe, and the workers."""
    python, port = environment() / "python", free_port()
    assert subprocess.run([python, "-c", "import habitus"], cwd=tmp_path).returncode
    workers = {"spark.pyspark.python": python, "spark.master.rest.enabled": "false"}
    variables = platform(workers | on_the_server())
    manual = (root / "docs/operations.md").read_text().replace("\\\n", "")
    [recipe] = re.findall(r"^(spark-submit .*) run --lake s3a://bucket/lake$", manual, re.MULTILINE)
    program, *options = shlex.split(recipe.replace("HOST:7077", f"127.0.0.1:{port}"))

    with ExitStack() as running:

        def start(*command, port=None):
            return running.enter_context(serving(command, port, env=variables, cwd=root))

        def daemon(role, *arguments, port=None):
            on_loopback = "--host", "127.0.0.1", "--webui-port", 0
            role = f"org.apache.spark.deploy.{role}"
            return start("spark-class", role, *on_loopback, *arguments, port=port)

        def submit(*arguments):
            return start(program, *SIZES, *options, *arguments, "--lake", f"s3a://{BUCKET}/lake")

        daemon("master.Master", "--port", port, port=port)
        size, master = ("--cores", 1, "--memory", "2g"), f"spark://127.0.0.1:{port}"
        yield (
            submit,
            [daemon("worker.Worker", *size, "--work-dir", tmp_path / at, master) for at in "ab"],
        )


def busy_executor(workers):
    """One that has started Python."""
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            for child in worker.children():
                if child.name() == "java" and child.children():
                    return child
    return None


def test_two_writers_and_a_killed_executor_leave_the_tables_of_the_embedded_engine(
    cluster, cli, inputs, job, s3, tmp_path
):
    submit, workers = cluster
    fs.copy_files(str(inputs), f"{BUCKET}/inputs", destination_filesystem=s3)
    assert submit("run", "--help").wait(900) == 0  # Two that fetch jars at once would collide.

    files = [f"s3a://{BUCKET}/inputs/{name}" for name in ("a.csv", "b.parquet")]
    ingests = [submit("ingest", "visits", file) for file in files]
    assert [each.wait(900) for each in ingests] == [0, 0]

    wait_for(lambda: not busy_executor(workers))
    running = submit(job)
    wait_for(lambda: busy_executor(workers)).kill()
    assert running.wait(1800) == 0

    for command in ["ingest", "visits", inputs], [job]:
        cli(*command, "--lake", tmp_path / "local")
    assert stored_tables(f"s3://{BUCKET}/lake") == stored_tables(tmp_path / "local")


LEASES = """
import pytest, habitus
from filelock import Timeout
from habitus.engine.delta import lease
from habitus.engine.spark.files import on_file_system

first, second = (lease.Lease(*on_file_system(habitus.session(), "s3a://bucket/lock")) for _ in "ab")
first.acquire()
with pytest.raises(Timeout):
    second.acquire(timeout=0)

# It looked just before the first one wrote, so only the server can refuse it.
listings, real = [{}], second._files
second._files = lambda: listings.pop() if listings else real()
with pytest.raises(Timeout):
    second.acquire(timeout=0)

first.release()
second.acquire(timeout=0)
lease._EXPIRES_AFTER_S = -5
first.acquire(timeout=0)
assert second.is_lost and not first.is_lost
"""


def test_a_lease_has_one_holder_until_it_is_released_or_expires(platform, root, s3, tmp_path):
    (tmp_path / "leases.py").write_text(LEASES)
    recipe = "--load-spark-defaults", "--properties-file", root / "conf/spark/cluster.conf"
    subprocess.run(
        ["spark-submit", "--master", "local[1]", *recipe, tmp_path / "leases.py"],
        env=platform(on_the_server()),
        check=True,
    )
