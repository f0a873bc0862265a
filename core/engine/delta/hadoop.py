"""A store that uses delta-spark. It serves lakes at a URI, and those of a user's own Spark session.

delta-spark commits only the files that it writes, so staged rows are written a second time.
"""

import copy
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Lock

import pyarrow as pa
from filelock import BaseFileLock
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Observation, Row, is_remote
from pyspark.sql import functions as F

from habitus.engine.arrow_udfs import with_narrow_offsets
from habitus.engine.base import Engine
from habitus.engine.delta import store
from habitus.engine.delta.lease import Lease
from habitus.engine.delta.store import APPEND, OVERWRITE, Mark, State, Store
from habitus.engine.frames import conform, each_batch
from habitus.engine.parts import as_message, read_message
from habitus.engine.sizing import configured, sized_for
from habitus.engine.spark.files import on_file_system
from habitus.model.errors import BusyLakeError
from habitus.model.paths import literal
from habitus.model.schema import Table

_SPARK_ERRORS = PySparkException, Py4JJavaError
_CONFLICT = re.compile(r"DELTA_(CONCURRENT_|METADATA_CHANGED|PROTOCOL_CHANGED|PATH_EXISTS)")
_MISSING_FILES = re.compile(r"FILE_NOT_EXIST|FileNotFound|RESTORE_MISSING|Not all files")
_CREATE = "error"
_DELTA = "spark.databricks.delta"
# The settings of a vacuum apply to the whole session, so only one vacuum runs at a time.
_ONE_AT_A_TIME = Lock()
_VACUUM = {
    f"{_DELTA}.retentionDurationCheck.enabled": "false",
    f"{_DELTA}.vacuum.logging.enabled": "false",
    # Delta would list a table's one folder with ten thousand tasks.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    # Each of its many shuffles holds a list of files.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
}


class HadoopStore(Store):
    speaks_spark = True

    def __init__(self, root: str, engine: Engine) -> None:
        self.root, self._engine, self._spark = root, engine, engine.spark
        self.folder, self._held = None, dict[str, DataFrame]()
        self._scheme = root.partition(":")[0]
        if not is_remote():
            path, file_system = on_file_system(self._spark, root)
            self._scheme = file_system.getScheme()
            if self._scheme == "file":
                self.folder = Path(path.toUri().getPath())

    def new_lock(self) -> BaseFileLock | Lease | None:
        return Lease(self) if self._scheme in ("s3", "s3a") else super().new_lock()

    def state(self, name: str) -> State | None:
        if not self._engine.files.list_files(f"{literal(self.path(name))}/_delta_log/*.json"):
            return None
        commits = ((row[0], row[1] or "", row[2]) for row in self._history(name))
        return store.read_state(self._read(name).columns, commits)

    def is_whole(self, name: str) -> bool:
        needed = {uri.rpartition("/")[2] for uri in self._read(name).inputFiles()}
        return needed <= {file.rpartition("/")[2] for file in self._files(name)}

    def holds_other_files(self, name: str) -> bool:
        return bool(self._files(name)) and not self._engine.files.has_delta_log(self.path(name))

    def count(self, name: str) -> int:
        return self._read(name).count()

    def query(self, name: str, sql: str) -> pa.Table:
        return with_narrow_offsets(self._spark.sql(sql, table=self._read(name)).toArrow())

    def stream(self, name: str, sql: str, rows: int) -> Iterator[pa.Table]:
        found = self._spark.sql(sql, table=self._read(name))
        yield (nothing := with_narrow_offsets(found.limit(0).toArrow()))
        with sized_for(self._spark, rows):  # The driver holds two partitions at a time.
            messages = each_batch(found, _as_message, "message binary")
            for (message,) in messages.toLocalIterator(prefetchPartitions=True):
                # An executor labels instants with the session's zone.
                yield read_message(pa.py_buffer(message)).read_all().cast(nothing.schema)

    def holding(self, table: Table, rows: DataFrame) -> Store:
        other = copy.copy(self)
        other._held = {table.name: rows}
        return other

    def stage(self, frame: DataFrame, folder: str) -> int:
        written = Observation()
        counted = frame.observe(written, F.count("*").alias("rows"))
        self._engine.write_parquet(counted, self.path(folder))
        return int(written.get.get("rows", 0))

    def publish(self, folder: str, table: Table, how: str, mark: Mark) -> None:
        # Staged files are removed only once all their tables have been published.
        if files := self._files(folder):
            reader = self._spark.read.schema(table.ddl()).option("recursiveFileLookup", True)
            self._save(reader.parquet(*map(literal, files)), table, how, mark)

    def write(self, rows: list[dict[str, object]], table: Table, how: str, mark: Mark) -> bool:
        text = F.lit(json.dumps(rows, default=datetime.isoformat))
        parsed = F.from_json(text, f"array<struct<{table.ddl()}>>")
        try:
            frame = self._spark.range(1, numPartitions=1).select(F.inline(parsed))
            self._save(frame, table, _CREATE if mark.is_first else how, mark)
        except BusyLakeError:
            return False
        return any(text == mark.text for _, _, text in self._history(table.name))

    def subfolders(self, folder: str) -> list[str]:
        files = self._engine.files.list_files(f"{literal(self.path(folder))}/*") or []
        return sorted({file.rpartition(f"/{folder}/")[2].partition("/")[0] for file in files})

    def make_folder(self, folder: str) -> None:
        if is_remote():  # Spark Connect makes files only by writing rows.
            self._engine.write_parquet(self._spark.range(1, numPartitions=1), self.path(folder))
        else:
            path, file_system = on_file_system(
                self._spark, f"{self.path(folder)}/{store.FOLDER_FILE}"
            )
            file_system.create(path, True).close()

    def remove(self, folder: str) -> None:
        if is_remote():  # Spark Connect deletes files only to write others in their place.
            nothing = self._spark.range(0).withColumn("part", F.lit(0))
            nothing.write.mode("overwrite").partitionBy("part").parquet(self.path(folder))
        else:
            path, file_system = on_file_system(self._spark, self.path(folder))
            file_system.delete(path, True)

    def restore(self, name: str, version: int) -> bool:
        at_any_age = {
            f"{_DELTA}.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration": "false"
        }
        try:
            with configured(self._spark, at_any_age):
                self._spark.sql(f"RESTORE TABLE {self._in_sql(name)} TO VERSION AS OF {version}")
        except _SPARK_ERRORS as error:
            if not _MISSING_FILES.search(str(error)):
                raise
            return False
        return True

    def add_columns(self, table: Table, names: list[str]) -> None:
        added = [column for column in table.columns if column.name in names]
        declared = ", ".join(
            f"`{name}` {kind} COMMENT {comment!r}" for name, kind, comment in added
        )
        self._spark.sql(f"ALTER TABLE {self._in_sql(table.name)} ADD COLUMNS ({declared})")

    def compact(self, name: str) -> None:
        if len(self._read(name).inputFiles()) > 1:
            self._spark.sql(f"OPTIMIZE {self._in_sql(name)}")

    def vacuum(self, name: str, keep_hours: int) -> None:
        if len(self._files(name)) != len(self._read(name).inputFiles()):
            with _ONE_AT_A_TIME, configured(self._spark, _VACUUM):
                self._spark.sql(f"VACUUM {self._in_sql(name)} RETAIN {keep_hours} HOURS")

    def _in_sql(self, name: str) -> str:
        """Tables are managed in SQL, as a Spark Connect server needs a plugin for `DeltaTable`."""
        return f"delta.`{self.path(name).replace('`', '``')}`"

    def _history(self, name: str) -> list[Row]:
        history = self._spark.sql(
            f"DESCRIBE HISTORY {self._in_sql(name)} LIMIT {store.RECENT_COMMITS}"
        )
        return history.select("version", "operation", "userMetadata").collect()

    def _read(self, name: str) -> DataFrame:
        if name in self._held:
            return self._held[name]
        return self._engine.read_delta(self.path(name))

    def _files(self, folder: str) -> list[str]:
        return self._engine.files.list_files(literal(self.path(folder))) or []

    def _save(self, rows: DataFrame, table: Table, how: str, mark: Mark) -> None:
        """Commit rows. Delta skips a run number that it has seen, and refuses a racing write."""
        options = store.table_properties(table) | {
            "userMetadata": mark.text,
            "txnAppId": mark.app_id,
            "txnVersion": str(mark.number),
        }
        if span := store.replaced_range(how):
            epoch = datetime(1970, 1, 1, tzinfo=UTC)
            first, last = ((epoch + timedelta(microseconds=end)).isoformat() for end in span)
            options["replaceWhere"] = f"time >= TIMESTAMP '{first}' AND time <= TIMESTAMP '{last}'"
        elif how == OVERWRITE:
            options["overwriteSchema"] = "true"
        mode = how if how in (APPEND, _CREATE) else OVERWRITE
        try:
            conform(rows, table).write.save(self.path(table.name), "delta", mode, None, **options)
        except _SPARK_ERRORS as error:
            if _CONFLICT.search(str(error)):
                raise BusyLakeError(self.root) from None
            raise


def _as_message(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.record_batch({"message": [as_message(batch).to_pybytes()]})
