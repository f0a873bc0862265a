"""A standalone master and two workers on loopback, whose Python has no habitus and no home."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyspark
import pytest

from habitus.engine.spark.start import jar_folder
from support import stored_tables

SPARK = Path(pyspark.__file__).parent
DEMO = "demo", "--users", "300", "--days", "35", "--out"


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@pytest.fixture
def cluster(environment, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    python, master = environment() / "python", f"spark://127.0.0.1:{port}"
    assert subprocess.run([python, "-c", "import habitus"], cwd=tmp_path).returncode
    # Even root cannot write below a file.
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), "/dev/null/home")
    variables = (
        os.environ
        | nowhere
        | {"SPARK_HOME": str(SPARK), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_DAEMON_MEMORY": "256m"}
    )

    def start(role, *arguments):
        command = [
            SPARK / "bin/spark-class",
            f"org.apache.spark.deploy.{role}",
            "--host",
            "127.0.0.1",
            "--webui-port",
            "0",
        ]
        return psutil.Popen([*command, *map(str, arguments)], env=variables)

    daemons = [start("master.Master", "--port", port)]
    daemons += [
        start(
            "worker.Worker", "--cores", 1, "--memory", "2g", "--work-dir", tmp_path / name, master
        )
        for name in "ab"
    ]
    yield master, python, daemons[1]
    for daemon in daemons:
        for process in [*daemon.children(recursive=True), daemon]:
            process.kill()


def test_every_job_gives_the_tables_of_local_mode_though_an_executor_is_killed(
    cluster, root, tmp_path
):
    master, python, worker = cluster
    subprocess.run([sys.executable, "-m", "habitus", *DEMO, tmp_path / "local"], check=True)
    subprocess.run(
        [sys.executable, "-c", "import habitus; habitus.session('spark')"], check=True
    )  # The jars.
    conf = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.master.rest.enabled": "false",
        "spark.pyspark.python": python,
        "spark.pyspark.driver.python": sys.executable,
        "spark.sql.shuffle.partitions": 3,
        "spark.jars.packages": "",
        "spark.jars": ",".join(map(str, (jar_folder() / "jars").iterdir())),
    }
    submit = subprocess.Popen(
        [
            *(
                SPARK / "bin/spark-submit",
                "--master",
                master,
                "--properties-file",
                root / "conf/spark/cluster.conf",
            ),
            *("--archives", f"{root}/dist/habitus-env.tar#environment"),
            *(f"--conf={key}={value}" for key, value in conf.items()),
            *(root / "tools/submit.py", *DEMO, (tmp_path / "cluster").as_uri()),
        ],
        env=os.environ | {"SPARK_HOME": str(SPARK), "SPARK_LOCAL_IP": "127.0.0.1"},
        cwd=tmp_path,
    )
    try:
        wait_for(
            lambda: (tmp_path / "cluster/lake/trajectories").exists() or submit.poll() is not None
        )
        # The script that started the worker can leave it a dead shell as another child.
        [executor] = [child for child in worker.children() if child.name() == "java"]
        executor.kill()
        assert submit.wait(900) == 0
    finally:
        submit.kill()
    assert stored_tables(tmp_path / "cluster/lake") == stored_tables(tmp_path / "local/lake")
