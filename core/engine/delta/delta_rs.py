"""What the stores on this disk and on S3 share: delta-rs commits the files that an engine wrote."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Schema, Transaction
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.transaction import create_table_with_add_actions
from pyarrow import fs

from habitus.engine.buckets import files_below, is_folder
from habitus.engine.delta import data_files, store
from habitus.engine.delta.data_files import Folder
from habitus.engine.delta.store import APPEND, OVERWRITE, Mark, State, Store
from habitus.engine.delta.types import arrow_schema, without_views
from habitus.model.errors import HabitusError
from habitus.model.paths import as_uri
from habitus.model.schema import Table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


LOG = "_delta_log"
_SORT_MEGABYTES = 1024


class DeltaRsStore(Store):
    """A store that needs an engine only to `stage` rows. `base` is `root` as `files` names it."""

    speaks_spark = False

    def __init__(self, root: str, files: fs.FileSystem, base: str) -> None:
        self.root, self._files, self._base = root, files, base

    @abstractmethod
    def _prepare(self, name: str) -> None:
        """Make a table's folder ready for its files."""

    @abstractmethod
    def _adopt(self, staged: str, path: str) -> None:
        """Give a staged file a second name, in place of any file of that name."""

    def state(self, name: str) -> State | None:
        if not (table := self._open(name)):
            return None
        history = (
            (commit["version"], commit.get("operation", ""), commit.get("userMetadata"))
            for commit in table.history(store.RECENT_COMMITS)
        )
        return store.read_state([field.name for field in table.schema().fields], history)

    def is_whole(self, name: str) -> bool:
        home = self._folder(name)
        needed = [home / file.name for file in data_files.files_of(self._table(name))]
        return all(each.is_file for each in self._files.get_file_info(needed))

    def holds_other_files(self, name: str) -> bool:
        home = self._folder(name)
        if self._files.get_file_info(home.path).is_file:
            return True
        return not self._is_begun(name) and bool(files_below(self._files, home.path))

    def count(self, name: str) -> int:
        return int(self.query(name, "SELECT count(*) FROM {table}")[0][0].as_py())

    def query(self, name: str, sql: str) -> pa.Table:
        return self._execute(self._builder(name), sql).read_all()

    def stream(self, name: str, sql: str, rows: int) -> Iterator[pa.Table]:
        from habitus.engine.scratch import scratch_folder

        builder, scratch = self._builder(name), str(scratch_folder()).replace("'", "''")
        builder.execute(f"SET datafusion.runtime.memory_limit = '{_SORT_MEGABYTES}M'")
        # Of two sorts in one pool, each can take the memory that the other needs in order to spill.
        builder.execute("SET datafusion.execution.target_partitions = 1")
        builder.execute(f"SET datafusion.runtime.temp_directory = '{scratch}'")
        batches = self._execute(builder, sql)
        yield batches.schema.empty_table()
        for batch in batches:
            yield pa.table(batch)

    def holding(self, table: Table, rows: DataFrame) -> Store:
        from habitus.engine.delta.local import scratch_store

        scratch = scratch_store()
        scratch.stage(rows, "staged")
        scratch.publish("staged", table, OVERWRITE, Mark("scratch", 1, "view"))
        return scratch

    def publish(self, folder: str, table: Table, how: str, mark: Mark) -> None:
        if _has_number(stored := self._open(table.name), mark):
            return
        try:
            actions = self._actions(stored, folder, table, how, mark)
            self._commit(stored, table, actions, how, mark)
        except DeltaError, OSError:
            # Where there is no lock, whoever opens the lake may finish a run beside its writer.
            if not _has_number(self._open(table.name), mark):
                raise

    def write(self, rows: list[dict[str, object]], table: Table, how: str, mark: Mark) -> bool:
        stored, home = self._open(table.name), self._folder(table.name)
        if stored and (mark.is_first or _has_number(stored, mark)):
            return False
        self._prepare(table.name)
        name = f"part-00000-{mark.run_id}.parquet"
        arrow_rows = pa.Table.from_pylist(rows, arrow_schema(table))
        pq.write_table(arrow_rows, home / name, filesystem=self._files)
        try:
            self._commit(stored, table, [data_files.add_action(home, name)], how, mark)
        except DeltaError:
            latest = self._open(table.name)
            if not latest or (stored and latest.version() == stored.version()):
                raise
            # The commit may have succeeded, and only the server's answer have been lost.
            return any(file.name == name for file in data_files.files_of(latest))
        return True

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self._files.delete_dir(self._folder(folder).path)

    def restore(self, name: str, version: int) -> bool:
        try:
            self._table(name).restore(version)
        except DeltaError:
            return False
        return True

    def add_columns(self, table: Table, names: list[str]) -> None:
        added = [
            each for each in Schema.from_arrow(arrow_schema(table)).fields if each.name in names
        ]
        self._table(table.name).alter.add_columns(added)

    def compact(self, name: str) -> None:
        stored, home = self._table(name), self._folder(name)
        small = [file for file in data_files.files_of(stored) if file.is_small]
        if len(small) < 2 or stored.protocol().min_reader_version > 1:
            return
        schema = pa.schema(stored.schema().to_arrow())
        joined = data_files.rewrite(home, small, schema)
        actions: list[Any] = [
            *(data_files.add_action(home, name, changes_rows=False) for name in joined),
            *(data_files.remove_action(file, changes_rows=False) for file in small),
        ]
        marked = CommitProperties({"userMetadata": store.COMPACTION_MARK})
        stored.create_write_transaction(
            actions, "append", stored.schema(), commit_properties=marked
        )

    def vacuum(self, name: str, keep_hours: int) -> None:
        stored, home = self._table(name), self._folder(name)
        if keep_hours:
            stored.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)
            return
        # delta-rs spares what was replaced within the same millisecond, and Hadoop's checksums.
        in_use = {home / file.name for file in data_files.files_of(stored)}
        for path in files_below(self._files, home.path):
            is_data = path.endswith((".parquet", ".crc")) and not path.startswith(home / f"{LOG}/")
            if is_data and path not in in_use:
                self._files.delete_file(path)

    def _folder(self, name: str) -> Folder:
        return Folder(self._files, f"{self._base}/{name}")

    def _table(self, name: str) -> DeltaTable:
        """The newest version of a table."""
        return DeltaTable(as_uri(self.path(name)))

    def _is_begun(self, name: str) -> bool:
        return is_folder(self._files, self._folder(name) / LOG)

    def _open(self, name: str) -> DeltaTable | None:
        try:
            return self._table(name) if self._is_begun(name) else None
        except TableNotFoundError:
            return None

    def _actions(
        self, stored: DeltaTable | None, folder: str, table: Table, how: str, mark: Mark
    ) -> list[Any]:
        """Bring staged files into a table's folder, and say which files it gains and loses."""
        self._prepare(table.name)
        home, added, removed = self._folder(table.name), list[str](), []
        for staged in files_below(self._files, self._folder(folder).path):
            if staged.endswith(".parquet"):
                added.append(f"part-{len(added):05}-{mark.run_id}.parquet")
                self._adopt(staged, home / added[-1])
        if stored and (span := store.replaced_range(how)):
            _require_plain_files(stored, self.path(table.name))
            removed = [file for file in data_files.files_of(stored) if file.overlaps(*span)]
            partly = [file for file in removed if not file.lies_within(*span)]
            added += data_files.rewrite(home, partly, arrow_schema(table), without=span)
        adding = (data_files.add_action(home, name) for name in added)
        return [*adding, *map(data_files.remove_action, removed)]

    def _builder(self, name: str) -> QueryBuilder:
        return QueryBuilder().register("stored", self._table(name))

    def _execute(self, builder: QueryBuilder, sql: str) -> pa.RecordBatchReader:
        found = pa.RecordBatchReader.from_stream(
            builder.execute(sql.replace("{table}", "stored", 1))
        )
        schema = pa.schema((field.name, without_views(field.type)) for field in found.schema)
        return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in found))

    def _commit(
        self, stored: DeltaTable | None, table: Table, actions: list[Any], how: str, mark: Mark
    ) -> None:
        schema = Schema.from_arrow(arrow_schema(table))
        once = Transaction(mark.app_id, mark.number, int(time.time() * 1000))
        # A second try at making a table would add to the one that another writer has just made.
        retries = None if stored else 0
        marked = CommitProperties({"userMetadata": mark.text}, retries, app_transactions=[once])
        if stored:
            mode = OVERWRITE if how == OVERWRITE else APPEND
            stored.create_write_transaction(actions, mode, schema, commit_properties=marked)
        else:
            create_table_with_add_actions(
                as_uri(self.path(table.name)),
                schema,
                actions,
                configuration=store.table_properties(table),
                commit_properties=marked,
            )


def _has_number(table: DeltaTable | None, mark: Mark) -> bool:
    return bool(table and (table.transaction_version(mark.app_id) or 0) >= mark.number)


def _require_plain_files(table: DeltaTable, folder: str) -> None:
    """Refuse a table with deletion vectors or renamed columns, whose files cannot be copied."""
    if table.protocol().min_reader_version > 1:
        raise HabitusError(
            f"Another program has added Delta features to {folder}; give --engine spark and "
            "the lake as a file: or s3a: URI."
        )
