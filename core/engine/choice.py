"""Which engine runs. Choosing imports none, so that a command that needs none starts none."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from threading import RLock
from typing import TYPE_CHECKING

from habitus.model.errors import HabitusError, unknown
from habitus.model.paths import PathLike, is_in_bucket, is_remote, is_uri

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from habitus.engine.base import Engine
    from habitus.engine.delta.store import Store

EMBEDDED, SPARK = ENGINES = "embedded", "spark"
# Set by spark-submit, and for a Spark Connect server.
_GIVEN_SPARK = {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE"}
_STARTING = RLock()


@dataclass(frozen=True)
class Choice:
    """The chosen engine, which may not have started yet.

    `inputs` and `stored` are the paths of a command's input files and of its lake. Their sizes
    decide how large a heap a local Spark gets.
    """

    name: str
    running: SparkSession | None = None
    inputs: Sequence[PathLike] = ()
    stored: Sequence[PathLike] = ()

    @property
    def is_ours(self) -> bool:
        """Whether habitus starts or started it on this machine."""
        if self.running:
            return engine_of(self.running).is_ours
        return self.name == EMBEDDED or not _GIVEN_SPARK & set(os.environ)

    @property
    def shares_this_disk(self) -> bool:
        """Whether the executors and the default file system are sure to be on this machine."""
        # A user's own properties may put either elsewhere.
        return self.is_ours and "HABITUS_SPARK_CONF" not in os.environ

    def start(self) -> Engine:
        """The engine, started if it is not running."""
        with _STARTING:
            if spark := self.running or _running_session():
                return engine_of(spark)
            if self.name == EMBEDDED:
                from habitus.engine.embedded.server import start_session

                return engine_of(start_session())
            from habitus.engine.spark.start import given_session, start_local

            spark = start_local(self.inputs, self.stored) if self.is_ours else given_session()
            engine = engine_of(spark)
            engine.warm_up()
            return engine

    def store(self, root: str) -> Store:
        """The store of the lake at `root`. Opening one on this disk starts no engine."""
        on_this_disk = self.shares_this_disk and not is_uri(root)
        if self.name == EMBEDDED and is_in_bucket(root):
            from habitus.engine.delta.bucket import BucketStore

            return BucketStore(root)
        if self.name == EMBEDDED or on_this_disk:
            from habitus.engine.delta.local import LocalStore

            return LocalStore(root)
        from habitus.engine.delta.hadoop import HadoopStore

        return HadoopStore(root, self.start())


def choose(
    engine: str | None = None,
    spark: SparkSession | None = None,
    inputs: Sequence[PathLike] = (),
    stored: Sequence[PathLike] = (),
) -> Choice:
    """The engine of the given or running session, the one asked for, or the one the paths need."""
    running = spark or _running_session()
    asked = engine or (None if running else os.environ.get("HABITUS_ENGINE"))
    if asked and asked not in ENGINES:
        raise unknown("engine", asked, ENGINES)
    paths = [*inputs, *stored]
    remote = next((path for path in paths if is_remote(path) and not is_in_bucket(path)), None)
    if running:
        name = EMBEDDED if _is_embedded(running) else SPARK
        if asked and asked != name:
            raise HabitusError(
                f'This process runs engine="{name}" already; pass engine="{asked}" to its first '
                "call of habitus, or stop it with habitus.session().stop()."
            )
    else:
        for_spark = {*_GIVEN_SPARK, "HABITUS_SPARK_CONF"} & set(os.environ)
        # Only on a POSIX system can the embedded engine's port be closed to other accounts.
        name = asked or (SPARK if remote or for_spark or os.name != "posix" else EMBEDDED)
    if remote and name == EMBEDDED:
        raise HabitusError(f'Only Spark reads {remote}; give --engine spark, or engine="spark".')
    return Choice(name, running, inputs, stored)


def session(engine: str | None = None) -> SparkSession:
    """The Spark session that exists, untouched, or else a new one.

    `engine` is "embedded" or "spark". By default it is that of HABITUS_ENGINE, or else embedded.
    """
    return choose(engine).start().spark


def engine_of(spark: SparkSession) -> Engine:
    """The engine behind a session."""
    if _is_embedded(spark):
        from habitus.engine.embedded.engine import EmbeddedEngine

        return EmbeddedEngine(spark)
    from habitus.engine.spark.engine import SparkEngine

    return SparkEngine(spark)


def _is_embedded(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("habitus.engine.embedded")


def _running_session() -> SparkSession | None:
    """This thread's session, or else the process's."""
    if "pyspark.sql" not in sys.modules:
        return None
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return None
