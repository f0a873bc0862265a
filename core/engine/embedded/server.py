"""Starts Sail inside this process, and the one session that can ever reach it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn, cast

import grpc
from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import DefaultChannelBuilder, SparkConnectClient
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.connect.session import SparkSession as ConnectSession

from habitus.engine.embedded import working_files
from habitus.engine.embedded.port import close_port
from habitus.engine.machine import cores, memory_bytes
from habitus.engine.scratch import scratch_folder
from habitus.engine.sizing import PARTITIONS
from habitus.model.errors import HabitusError

# While this is set, pyspark's functions build Spark Connect's expressions.
_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
_NEVER = 2**31 - 1
_CONNECT_WITHIN_S = 30


def _server_settings() -> dict[str, str]:
    return {
        "RUST_LOG": "off",
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(cores()),
        "SAIL_EXECUTION__BATCH_SIZE": str(working_files.BATCH_ROWS),
        "SAIL_EXECUTION__CHECKPOINT__PATH": (scratch_folder() / "checkpoints").as_uri(),
        # The UDFs take plain strings, not views of them.
        "SAIL_PARQUET__SCHEMA_FORCE_VIEW_TYPES": "false",
        "SAIL_PARQUET__COMPRESSION": "snappy",
        "SAIL_PARQUET__STATISTICS_ENABLED": "chunk",
        # A writer holds a row group in memory, and a row may hold all of a user's visits.
        "SAIL_PARQUET__MAX_ROW_GROUP_SIZE": str(4 * working_files.BATCH_ROWS),
        # Past this, sorts and aggregates spill.
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "greedy",
        "SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": str(memory_bytes() // 2),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(scratch_folder())]),
        # A notebook may stand idle for days.
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(_NEVER),
    }


def _needs_spark(what: str) -> NoReturn:
    raise HabitusError(
        f'{what} needs the JVM; pass engine="spark" to the first call of habitus.open_lake or '
        "habitus.session."
    ) from None


class _Client(SparkConnectClient):
    def _handle_error(self, error: Exception) -> NoReturn:
        if isinstance(error, grpc.Call) and (error.details() or "").startswith("extension "):
            _needs_spark("A GraphFrames algorithm or a DeltaTable")
        super()._handle_error(error)

    def execute_command(self, command: Any, *arguments: Any, **keywords: Any) -> Any:
        if command.HasField("create_dataframe_view"):
            working_files.keep_all()  # A view outlives the DataFrame that it was made from.
        return super().execute_command(command, *arguments, **keywords)


class _Session(ConnectSession):
    def __init__(self, server: SparkConnectServer) -> None:
        self._server, self.release_session_on_close = server, True
        host, port = cast(tuple[str, int], server.listening_address)
        # A connection that is dropped could not be made again, and no proxy may see this one.
        options = [("grpc.client_idle_timeout_ms", _NEVER), ("grpc.enable_http_proxy", 0)]
        channel = DefaultChannelBuilder(f"sc://{host}:{port}", options)
        self._client = _Client(channel, use_reattachable_execute=False)
        self._client.set_retry_policies([])
        self._session_id = self._client._session_id
        grpc.channel_ready_future(self._client._channel).result(_CONNECT_WITHIN_S)
        if not close_port(port):
            self._client.close()
            raise HabitusError(
                "Another program connected to the embedded engine as it started; run this again, "
                "or give --engine spark."
            )

    def __getattr__(self, name: str) -> Any:
        if name in ("sparkContext", "newSession"):
            _needs_spark(name)
        return super().__getattr__(name)

    def stop(self) -> None:
        super().stop()
        if self._server.running:
            self._server.stop()
            os.environ.pop(_CONNECT_MODE, None)


def start_session() -> SparkSession:
    """Start the engine. Variables such as SAIL_* that the user has set win over its settings."""
    with _environment(_server_settings()):
        server = SparkConnectServer("127.0.0.1", 0)
        server.start(background=True)
    session = _Session(server)
    ConnectSession._set_default_and_active_session(session)
    os.environ[_CONNECT_MODE] = "1"
    os.unsetenv(_CONNECT_MODE)  # pyspark reads os.environ, and child processes need not.
    ConnectFrame.rdd = property(lambda _: _needs_spark("An RDD"))  # type: ignore[assignment,method-assign]
    session.conf._set_all(
        {
            PARTITIONS: str(cores()),
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.execution.arrow.maxRecordsPerBatch": str(working_files.BATCH_ROWS),
            # pyspark otherwise walks the Python stack for each column expression.
            "spark.python.sql.dataFrameDebugging.enabled": "false",
        },
        silent=False,
    )
    return cast(SparkSession, session)


@contextmanager
def _environment(defaults: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
