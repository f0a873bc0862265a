"""These checks are run by `make check-*`. pytest does not collect them by itself."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pyspark
import pytest

from habitus.udfs.synth import visits as city
from habitus.udfs.synth.encounters import encounters
from habitus.udfs.synth.usage import usage

ROOT = Path(__file__).parents[2]
HAS_EVERY_JOB = os.environ.get("HABITUS_JOBS") == "all"


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def wheel():
    [path] = (ROOT / "dist").glob("habitus-*.whl")
    return path


@pytest.fixture
def environment(tmp_path):
    """Makes a virtual environment, runs each `uv pip install` in it, and returns its bin folder."""

    def make(*installs):
        uv, folder = Path(sys.executable).with_name("uv"), tmp_path / "venv"
        subprocess.run(
            [uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True
        )
        for arguments in installs:
            subprocess.run(
                [uv, "pip", "install", "--quiet", "--python", folder, *arguments], check=True
            )
        return folder / "bin"

    return make


@pytest.fixture
def job():
    """The command that is run on a cluster."""
    return "run" if HAS_EVERY_JOB else "trajectories"


@pytest.fixture
def other_inputs(tmp_path):
    """The file of each other kind of input that `job` reads."""
    people, population = pa.record_batch({"id": range(60)}), city.Population(60, 35, 0)
    makers = {"encounters": encounters, "usage": usage} if HAS_EVERY_JOB else {}
    for kind, make in makers.items():
        pq.write_table(pa.table(make(people, population)), tmp_path / f"{kind}.parquet")
    return {kind: tmp_path / f"{kind}.parquet" for kind in makers}


@pytest.fixture
def inputs(tmp_path):
    """A folder with the visits of some people in a.csv, and those of others in b.parquet."""
    folder, population = tmp_path / "inputs", city.Population(100, 35, 0)
    first, second = (
        pa.table(city.visits(pa.record_batch({"id": range(start, start + 50)}), population))
        for start in (0, 50)
    )
    folder.mkdir()
    pyarrow.csv.write_csv(first, folder / "a.csv")
    pq.write_table(second, folder / "b.parquet")
    return folder


@pytest.fixture
def platform(s3, tmp_path):
    """Writes a platform's own defaults for Spark, and returns the variables that lead to them."""

    def with_defaults(more):
        defaults = more | {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.hadoop.fs.s3a.endpoint": os.environ["AWS_ENDPOINT_URL"],
            "spark.hadoop.fs.s3a.path.style.access": "true",
            "spark.ui.enabled": "false",
            "spark.log.level": "ERROR",
            "spark.pyspark.driver.python": sys.executable,
            "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.executor.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        }
        lines = (f"{key} {value}\n" for key, value in defaults.items())
        (tmp_path / "spark-defaults.conf").write_text("".join(lines))
        home = Path(pyspark.__file__).parent
        inherited = dict(os.environ)
        inherited.pop("SPARK_CONNECT_MODE_ENABLED", None)  # This process's engine has set it.
        return inherited | {
            "SPARK_HOME": str(home),
            "SPARK_CONF_DIR": str(tmp_path),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}",
        }

    return with_defaults
