"""The one Spark Connect session that can reach the embedded engine."""

import json
import os
import uuid
from typing import Any, NoReturn, cast

import grpc
import pandas as pd
import pyarrow.parquet as pq
from pysail.spark import SparkConnectServer
from pyspark.sql.connect.client import DefaultChannelBuilder, SparkConnectClient
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from habitus.engine.embedded import working_files
from habitus.engine.embedded.port import close_port
from habitus.engine.scratch import new_scratch_path
from habitus.model.errors import HabitusError

# While this is set, pyspark's functions build Spark Connect's expressions.
CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
NEVER = 2**31 - 1
_CONNECT_WITHIN_S = 30


def needs_spark(what: str) -> NoReturn:
    raise HabitusError(
        f'{what} needs the JVM; pass engine="spark" to the first call of habitus.open_lake or '
        "habitus.session."
    ) from None


class _Client(SparkConnectClient):
    def _handle_error(self, error: Exception) -> NoReturn:
        if isinstance(error, grpc.Call) and (error.details() or "").startswith("extension "):
            needs_spark("A GraphFrames algorithm or a DeltaTable")
        super()._handle_error(error)

    def _execute_plan_request_with_metadata(self, *given: Any, **named: Any) -> Any:
        """Each query gets an id, without which Ctrl-C could not cancel it."""
        request = super()._execute_plan_request_with_metadata(*given, **named)
        request.operation_id = request.operation_id or str(uuid.uuid4())
        return request

    def _on_exit(self) -> None:
        """The engine ends with the process. A last request could hang after an interruption."""

    def execute_command(self, command: Any, *arguments: Any, **keywords: Any) -> Any:
        if command.HasField("create_dataframe_view"):
            working_files.keep_all()  # A view outlives the DataFrame that it was made from.
        return super().execute_command(command, *arguments, **keywords)


class EmbeddedSession(ConnectSession):
    def __init__(self, server: SparkConnectServer) -> None:
        self._server, self.release_session_on_close = server, True
        host, port = cast(tuple[str, int], server.listening_address)
        # A connection that is dropped could not be made again, and no proxy may see this one.
        options = [("grpc.client_idle_timeout_ms", NEVER), ("grpc.enable_http_proxy", 0)]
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

    def __del__(self) -> None:
        """It lasts until `stop`, or until the process ends."""

    def __getattr__(self, name: str) -> Any:
        if name in ("sparkContext", "newSession"):
            needs_spark(name)
        return super().__getattr__(name)

    def createDataFrame(self, data: Any, *arguments: Any, **options: Any) -> Any:
        """pyspark fails on a text column of pandas 3 that is in several pieces, as after concat."""
        if isinstance(data, pd.DataFrame):
            texts = (name for name, kind in data.dtypes.items() if isinstance(kind, pd.StringDtype))
            data = data.astype(dict.fromkeys(texts, object))
        return super().createDataFrame(data, *arguments, **options)

    def _cache_local_relation(self, local_relation: Any, *limits: Any, **named: Any) -> Any:
        """Pass the rows of a large `createDataFrame` through a file, as Sail takes no upload."""
        rows, given = local_relation._table, local_relation._schema
        schema = (
            StructType.fromJson(json.loads(given))
            if given
            else from_arrow_schema(rows.schema, True)
        )
        (folder := new_scratch_path()).mkdir()
        pq.write_table(
            rows.rename_columns(schema.names), folder / "rows.parquet", 4 * working_files.BATCH_ROWS
        )
        frame: Any = self.read.schema(schema).parquet(folder.as_uri())
        return working_files.owned_by(frame, folder)._plan

    def stop(self) -> None:
        super().stop()
        if self._server.running:
            self._server.stop()
            os.environ.pop(CONNECT_MODE, None)
