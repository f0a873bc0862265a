"""Starts Spark on this machine, sized for it, or joins the Spark that started habitus."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import pyspark
from platformdirs import user_cache_path
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from habitus.engine.machine import cores, memory_bytes
from habitus.engine.scratch import scratch_folder
from habitus.engine.sizing import PARTITIONS
from habitus.model.errors import HabitusError
from habitus.model.paths import PathLike, on_this_disk

log = logging.getLogger("habitus")

# A property that marks the session as one that habitus started.
STARTED_HERE = "spark.habitus.local"

_PACKAGES = "spark.jars.packages"
_GIB = 2**30
_BYTES_WORTH_OPTIMISING = 24 * 2**20
_MIN_JAVA = 25
# The first Delta with a jar for Spark 4.2.
_MIN_DELTA = 4, 4
_BUSIEST_JARS = "spark-catalyst_*", "spark-sql*", "scala-*", "spark-co*", "hadoop-client-*"
# Delta's metadata asks for these, but Spark ships its own.
_IN_SPARK = (
    "org.apache.hadoop:hadoop-client-api",
    "org.apache.hadoop:hadoop-client-runtime",
    "org.apache.parquet:parquet-hadoop",
    "com.fasterxml.jackson.core:jackson-annotations",
    "com.fasterxml.jackson.core:jackson-core",
    "com.fasterxml.jackson.core:jackson-databind",
    "com.google.code.findbugs:jsr305",
    "org.apache.datasketches:datasketches-java",
    "org.apache.logging.log4j:log4j-api",
    "org.apache.logging.log4j:log4j-core",
    "org.apache.logging.log4j:log4j-slf4j2-impl",
    "org.roaringbitmap:RoaringBitmap",
    "org.slf4j:slf4j-api",
)


def given_session() -> SparkSession:
    """The session of spark-submit, or of the Spark Connect server in SPARK_REMOTE."""
    return SparkSession.builder.getOrCreate()


def start_local(inputs: Sequence[PathLike], stored: Sequence[PathLike]) -> SparkSession:
    """A session sized for the local `inputs`, with room in its heap for some of `stored`."""
    _require_java()
    _require_fitting_delta()
    profile = (files("habitus.conf") / "spark" / "local.conf").read_text("utf-8")
    conf = _properties(profile) | _sized_properties(inputs, stored)
    conf |= {STARTED_HERE: "true", "spark.local.dir": str(scratch_folder())}
    if own := os.environ.get("HABITUS_SPARK_CONF"):
        if not Path(own).is_file():
            raise HabitusError(
                f"HABITUS_SPARK_CONF names {own}, which is no file; mend or unset it."
            )
        conf |= _properties(Path(own).read_text("utf-8"))
    return _start(conf)


def packages() -> list[str]:
    """The Maven coordinates of the jars that go with the installed Spark."""
    major, minor = _minor(pyspark.__version__)
    return [
        f"io.delta:delta-spark_{major}.{minor}_2.13:{version('delta-spark')}",
        f"io.graphframes:graphframes-spark4_2.13:{version('graphframes-py')}",
    ]


def jar_folder() -> Path:
    """Where those jars are kept once they have been fetched."""
    return user_cache_path("habitus") / "jars" / re.sub(r"[^\w.]+", "-", "+".join(packages()))


def _sized_properties(inputs: Sequence[PathLike], stored: Sequence[PathLike]) -> dict[str, str]:
    size = _size_bytes(inputs or stored)
    heap = min(2 * _GIB * cores(), memory_bytes() // 2)
    if size:
        heap = min(heap, 2 * _GIB + 3 * _size_bytes([*inputs, *stored]))
    properties = {"spark.driver.memory": f"{heap >> 20}m", PARTITIONS: str(cores())}
    if 0 < size < _BYTES_WORTH_OPTIMISING:
        properties["spark.driver.extraJavaOptions"] = "-XX:TieredStopAtLevel=1"
    return properties


def _size_bytes(inputs: Sequence[PathLike]) -> int:
    """The size of local files and folders; 0 where a URI or a glob leaves it unknown."""
    roots = list(filter(None, map(on_this_disk, inputs)))
    if len(roots) < len(inputs):
        return 0
    paths = (path for root in roots for path in (root, *root.rglob("*")))
    return sum(path.stat().st_size for path in paths if path.is_file())


def _properties(text: str) -> dict[str, str]:
    return dict(re.findall(r"^\s*(spark\.[^\s=]+)[\s=]+(.*\S)", text, re.MULTILINE))


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home) / "bin") if home else None)
    banner = (
        subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    )
    found = re.search(r'version "(\d+)', banner)
    if not found or int(found[1]) < _MIN_JAVA:
        fix = f"point JAVA_HOME (now {home}) at one" if home else "install one"
        seen = f", and this is Java {found[1]}" if found else ""
        raise HabitusError(
            f"Spark needs Java {_MIN_JAVA}{seen}; {fix}, such as with `sudo apt-get install "
            f"openjdk-{_MIN_JAVA}-jre-headless` or `brew install --cask temurin@{_MIN_JAVA}`."
        )


def _minor(release: str) -> tuple[int, int]:
    major, minor, *_ = release.split(".")
    return int(major), int(minor)


def _require_fitting_delta() -> None:
    delta = version("delta-spark")
    if _minor(delta) < _MIN_DELTA:
        raise HabitusError(
            f"Delta {delta} has no jar for Spark {pyspark.__version__}; run `pip install "
            "'delta-spark==4.4.*'`."
        )


def _class_path(fetched: Path) -> str:
    """Java seeks each class in one jar after another, so the busiest of Spark's go first."""
    own = Path(os.environ.get("SPARK_HOME", pyspark.__path__[0])) / "jars"
    busiest = (str(jar) for pattern in _BUSIEST_JARS for jar in sorted(own.glob(pattern)))
    return os.pathsep.join([*busiest, str(fetched / "*")])


def _start(conf: dict[str, str]) -> SparkSession:
    cache, own_packages = jar_folder(), conf.get(_PACKAGES)
    has_fetched = (
        any(cache.glob("jars/io.delta_delta-spark*.jar")) and (cache / "complete").exists()
    )
    if has_fetched:
        log.info("Starting Spark")
        conf = _added(conf, "spark.driver.extraClassPath", _class_path(cache / "jars"), os.pathsep)
    else:
        log.info("Starting Spark, and fetching its jars this once")
        conf = _added(conf, _PACKAGES, ",".join(packages()))
        conf = _added(conf, "spark.jars.excludes", ",".join(_IN_SPARK))
        # The user's own packages must not join the jars that every later start gets.
        conf = conf if own_packages else {"spark.jars.ivy": str(cache)} | conf
    # A parent process that runs the embedded engine may have passed this on.
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    with _jvm_output_to_log() as jvm_log:
        try:
            spark = SparkSession.builder.config(map=dict(conf)).getOrCreate()
        except PySparkRuntimeError:
            raise HabitusError(_start_failure(jvm_log())) from None
    if not has_fetched and conf.get("spark.jars.ivy") == str(cache):
        (cache / "complete").touch()
    return spark


def _added(conf: dict[str, str], key: str, ours: str, separator: str = ",") -> dict[str, str]:
    """With habitus's own items before those that the user has given."""
    return conf | {key: separator.join(filter(None, [ours, conf.get(key)]))}


def _start_failure(jvm_log: str) -> str:
    if "unresolved dependency" in jvm_log or "download failed" in jvm_log:
        return (
            f"Spark could not fetch {', '.join(packages())}; connect to Maven Central once, or "
            "name a mirror in DEFAULT_ARTIFACT_REPOSITORY."
        )
    cause = next((line for line in jvm_log.splitlines() if re.search("Error|Exception", line)), "")
    return f"Spark did not start ({cause.strip()}); set HABITUS_SPARK_LOG=FILE to see its log."


@contextmanager
def _jvm_output_to_log() -> Iterator[Callable[[], str]]:
    """A JVM started in this block inherits a file in place of the terminal."""
    named = os.environ.get("HABITUS_SPARK_LOG")
    with Path(named).open("a+b") if named else tempfile.TemporaryFile() as sink:

        def read() -> str:
            sink.seek(0)
            return sink.read().decode(errors="replace")

        terminal = {stream: os.dup(stream) for stream in (1, 2)}
        for stream in terminal:
            os.dup2(sink.fileno(), stream)
        try:
            yield read
        finally:
            for stream, saved in terminal.items():
                os.dup2(saved, stream)
                os.close(saved)
