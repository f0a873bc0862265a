"""Starts Sail inside this process."""

import atexit
import ctypes
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import cast

from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession

from habitus.engine.embedded import working_files
from habitus.engine.embedded.session import CONNECT_MODE, NEVER, EmbeddedSession, needs_spark
from habitus.engine.machine import cores, memory_bytes
from habitus.engine.scratch import scratch_folder
from habitus.engine.sizing import PARTITIONS

_UDFS_END_WITHIN_S = 10


def _server_settings() -> dict[str, str]:
    return {
        "RUST_LOG": "off",
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(cores()),
        "SAIL_EXECUTION__BATCH_SIZE": str(working_files.BATCH_ROWS),
        "SAIL_EXECUTION__CHECKPOINT__PATH": (scratch_folder() / "checkpoints").as_uri(),
        # The UDFs take plain strings, not views of them.
        "SAIL_PARQUET__SCHEMA_FORCE_VIEW_TYPES": "false",
        # Sail itself writes Parquet only to S3, and for a user's own `DataFrame.write`.
        "SAIL_PARQUET__COMPRESSION": "snappy",
        "SAIL_PARQUET__STATISTICS_ENABLED": "chunk",
        # A writer holds a row group in memory, and a row may hold all of a user's visits.
        "SAIL_PARQUET__MAX_ROW_GROUP_SIZE": str(4 * working_files.BATCH_ROWS),
        # Past this, sorts and aggregates spill.
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
        "SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(memory_bytes() // 2),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(scratch_folder())]),
        # A notebook may stand idle for days.
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(NEVER),
    }


def start_session() -> SparkSession:
    """Start the engine. Variables such as SAIL_* that the user has set win over its settings."""
    with _environment(_server_settings()), _keeping_ctrl_c():
        server = SparkConnectServer("127.0.0.1", 0)
        server.start(background=True)
        session = EmbeddedSession(server)
    atexit.register(_wait_for_udfs, os.getpid())
    ConnectSession._set_default_and_active_session(session)
    os.environ[CONNECT_MODE] = "1"
    os.unsetenv(CONNECT_MODE)  # pyspark reads os.environ, and child processes need not.
    ConnectFrame.rdd = property(lambda _: needs_spark("An RDD"))  # type: ignore[assignment,method-assign]
    session.conf._set_all(
        {
            PARTITIONS: str(cores()),
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.execution.arrow.maxRecordsPerBatch": str(working_files.BATCH_ROWS),
            # From this size on, the rows of `createDataFrame` go through a file and not a message.
            "spark.sql.session.localRelationCacheThreshold": str(16 * 2**20),
            # pyspark otherwise walks the Python stack for each column expression.
            "spark.python.sql.dataFrameDebugging.enabled": "false",
        },
        silent=False,
    )
    return cast(SparkSession, session)


def _wait_for_udfs(owner_pid: int) -> None:
    """Wait at exit for the UDFs that a failed or limited query has left running on Sail's threads.

    The process would abort if Python shut down while one ran.
    """
    deadline = time.monotonic() + _UDFS_END_WITHIN_S
    while os.getpid() == owner_pid and time.monotonic() < deadline:
        time.sleep(0.005)
        # `threading` gives a thread that it did not start a stand-in of a class of its own.
        own = {each.ident for each in threading.enumerate() if "Dummy" not in type(each).__name__}
        if sys._current_frames().keys() <= own:
            return


@contextmanager
def _keeping_ctrl_c() -> Iterator[None]:
    """Restore Python's handler of Ctrl-C, as Sail installs one that would shut the engine down.

    Python's `signal` module could do that on the main thread only.
    """
    handler_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    install = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
        ("PyOS_setsig", ctypes.pythonapi)
    )
    handler = handler_of(signal.SIGINT)
    try:
        yield
    finally:
        install(signal.SIGINT, handler)


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
