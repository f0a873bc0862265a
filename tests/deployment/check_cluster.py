"""The manual's recipe, on S3 and a standalone cluster whose workers have no habitus."""

import re
import shlex
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest
from pyarrow import fs

from habitus.engine.delta.bucket import BucketStore
from servers import BUCKET, free_port, serving, wait_for
from support import stored_tables

# The data is tiny, and two commands share the cluster.
SIZES = "--conf", "spark.sql.shuffle.partitions=2", "--conf", "spark.cores.max=1"


@pytest.fixture
def cluster(environment, platform, s3, root, tmp_path):
    """What starts a command of habitus by the recipe, and the workers."""
    python, port = environment() / "python", free_port()
    assert subprocess.run([python, "-c", "import habitus"], cwd=tmp_path).returncode
    workers = {"spark.pyspark.python": python, "spark.master.rest.enabled": "false"}
    variables = platform(workers)
    manual = (root / "docs/operations.md").read_text().replace("\\\n", "")
    [recipe] = re.findall(r"^(spark-submit .*) run --lake s3a://bucket/lake$", manual, re.MULTILINE)
    program, *options = shlex.split(recipe.replace("HOST:7077", f"127.0.0.1:{port}"))

    with ExitStack() as running:

        def start(*command, port=None, **streams):
            return running.enter_context(serving(command, port, env=variables, cwd=root, **streams))

        def daemon(role, *arguments, port=None):
            on_loopback = "--host", "127.0.0.1", "--webui-port", 0
            role = f"org.apache.spark.deploy.{role}"
            return start("spark-class", role, *on_loopback, *arguments, port=port)

        def submit(*arguments, **streams):
            lake = "--lake", f"s3a://{BUCKET}/lake"
            return start(program, *SIZES, *options, *arguments, *lake, **streams)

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
    cluster, cli, inputs, other_inputs, job, s3, tmp_path
):
    submit, workers = cluster
    fs.copy_files(str(inputs), f"{BUCKET}/inputs", destination_filesystem=s3)
    assert submit("run", "--help").wait(900) == 0  # Two that fetch jars at once would collide.

    # The embedded engine holds the lake's lease, and Spark's drivers have to wait for it.
    store = BucketStore(f"s3://{BUCKET}/lake")
    (lease := store.new_lock()).acquire()
    files = [f"s3a://{BUCKET}/inputs/{name}" for name in ("a.csv", "b.parquet")]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    ingests = [submit("ingest", "visits", file, **streams) for file in files]
    for each in ingests:
        assert any(b"Waiting for another habitus" in line for line in each.stdout)
    assert store.state("runs") is None
    lease.release()
    for each in ingests:
        printed, _ = each.communicate(timeout=900)
        assert each.returncode == 0, printed.decode()

    for kind, file in other_inputs.items():
        fs.copy_files(str(file), f"{BUCKET}/{file.name}", destination_filesystem=s3)
        assert submit("ingest", kind, f"s3a://{BUCKET}/{file.name}").wait(900) == 0

    wait_for(lambda: not busy_executor(workers))
    running = submit(job)
    wait_for(lambda: busy_executor(workers)).kill()
    assert running.wait(1800) == 0

    for kind, source in {"visits": inputs, **other_inputs}.items():
        cli("ingest", kind, source, "--lake", tmp_path / "local")
    cli(job, "--lake", tmp_path / "local")
    assert stored_tables(f"s3://{BUCKET}/lake") == stored_tables(tmp_path / "local")
