"""A store on this disk, through delta-rs. Only `stage` needs an engine.

A commit links the staged files into the table's folder, so no row is written twice.
"""

import os
import shutil
import stat
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Schema, Transaction
from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
from deltalake.transaction import create_table_with_add_actions

from habitus.engine.delta import data_files, store
from habitus.engine.delta.store import APPEND, OVERWRITE, Mark, State, Store
from habitus.engine.delta.types import arrow_schema, without_views
from habitus.model.errors import HabitusError
from habitus.model.paths import without_file_scheme
from habitus.model.schema import Table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.engine.base import Engine

_SORT_MEGABYTES = 1024


def open_table(folder: Path) -> DeltaTable:
    """The newest version of a table."""
    return DeltaTable(folder.as_uri())


class LocalStore(Store):
    folder: Path
    speaks_spark = False

    def __init__(self, root: str, start_engine: Callable[[], Engine]) -> None:
        self.root, self.folder = root, Path(without_file_scheme(root))
        self._start_engine = start_engine

    def uri(self, name: str) -> str:
        return f"file:{self.folder / name}"

    def state(self, name: str) -> State | None:
        if not (table := self._open(name)):
            return None
        history = (
            (commit["version"], commit.get("operation", ""), commit.get("userMetadata"))
            for commit in table.history(store.RECENT_COMMITS)
        )
        return store.read_state([field.name for field in table.schema().fields], history)

    def is_whole(self, name: str) -> bool:
        files = data_files.files_of(open_table(self.folder / name))
        return all((self.folder / name / file.name).is_file() for file in files)

    def holds_other_files(self, name: str) -> bool:
        path = self.folder / name
        begun = (path / "_delta_log").is_dir()
        return path.is_file() or (not begun and any(file.is_file() for file in path.rglob("*")))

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
        from habitus.engine.scratch import new_scratch_path

        scratch = LocalStore(str(new_scratch_path()), self._start_engine)
        weakref.finalize(scratch, shutil.rmtree, scratch.folder, ignore_errors=True)
        scratch.stage(rows, "staged")
        scratch.publish("staged", table, OVERWRITE, Mark("scratch", 1, "view"))
        return scratch

    def stage(self, frame: DataFrame, folder: str) -> int:
        self._make_folder(folder.partition("/")[0])
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        self._start_engine().write_parquet(frame, self.uri(folder))
        files = (self.folder / folder).glob("*.parquet")
        return sum(pq.read_metadata(file).num_rows for file in files)

    def publish(self, folder: str, table: Table, how: str, mark: Mark) -> None:
        stored, home = self._open(table.name), self.folder / table.name
        if _has_number(stored, mark):
            return
        self._make_folder(table.name)
        (home / "_delta_log").mkdir(exist_ok=True)
        added = []
        for number, file in enumerate(sorted((self.folder / folder).glob("*.parquet"))):
            link = home / f"part-{number:05}-{mark.run_id}.parquet"
            link.unlink(missing_ok=True)
            os.link(file, link)
            added.append(link)
        removed = []
        if stored and (span := store.replaced_range(how)):
            _require_plain_files(stored, home)
            removed = [file for file in data_files.files_of(stored) if file.overlaps(*span)]
            partly = [home / file.name for file in removed if not file.lies_within(*span)]
            added += data_files.rewrite(partly, home, arrow_schema(table), without=span)
        actions = [*map(data_files.add_action, added), *map(data_files.remove_action, removed)]
        self._commit(stored, table, actions, how, mark)

    def write(self, rows: list[dict[str, object]], table: Table, how: str, mark: Mark) -> bool:
        if _has_number(stored := self._open(table.name), mark):
            return False
        self._make_folder(table.name)
        (self.folder / table.name / "_delta_log").mkdir(exist_ok=True)
        file = self.folder / table.name / f"part-00000-{mark.run_id}.parquet"
        pq.write_table(pa.Table.from_pylist(rows, arrow_schema(table)), file)
        try:
            self._commit(stored, table, [data_files.add_action(file)], how, mark)
        except CommitFailedError:
            return False
        return True

    def subfolders(self, folder: str) -> list[str]:
        return [path.name for path in (self.folder / folder).glob("*") if path.is_dir()]

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder / folder)

    def restore(self, name: str, version: int) -> bool:
        try:
            open_table(self.folder / name).restore(version)
        except DeltaError:
            return False
        return True

    def add_columns(self, table: Table, names: list[str]) -> None:
        added = [
            each for each in Schema.from_arrow(arrow_schema(table)).fields if each.name in names
        ]
        open_table(self.folder / table.name).alter.add_columns(added)

    def compact(self, name: str) -> None:
        stored, home = open_table(self.folder / name), self.folder / name
        small = [file for file in data_files.files_of(stored) if file.is_small]
        if len(small) < 2 or stored.protocol().min_reader_version > 1:
            return
        schema = pa.schema(stored.schema().to_arrow())
        joined = data_files.rewrite([home / file.name for file in small], home, schema)
        actions: list[Any] = [
            *(data_files.add_action(file, changes_rows=False) for file in joined),
            *(data_files.remove_action(file, changes_rows=False) for file in small),
        ]
        marked = CommitProperties({"userMetadata": store.COMPACTION_MARK})
        stored.create_write_transaction(
            actions, "append", stored.schema(), commit_properties=marked
        )

    def vacuum(self, name: str, keep_hours: int) -> None:
        stored, home = open_table(self.folder / name), self.folder / name
        if keep_hours:
            stored.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)
            return
        # delta-rs spares what was replaced within the same millisecond, and Hadoop's checksums.
        in_use = {home / file.name for file in data_files.files_of(stored)}
        for path in [*home.glob("**/*.parquet"), *home.glob(".*.crc")]:
            if path not in in_use and "_delta_log" not in path.relative_to(home).parts:
                path.unlink()

    def _make_folder(self, name: str) -> None:
        """As open as `runs` is. In a new lake, which may share its folder, only to its owner."""
        self.folder.mkdir(parents=True, exist_ok=True)
        runs, is_for_group = self.folder / "runs", self.folder.stat().st_mode & stat.S_ISGID
        mode = runs.stat().st_mode if runs.is_dir() else 0o770 if is_for_group else 0o700
        (self.folder / name).mkdir(stat.S_IMODE(mode), exist_ok=True)

    def _open(self, name: str) -> DeltaTable | None:
        if not (self.folder / name / "_delta_log").is_dir():
            return None
        try:
            return open_table(self.folder / name)
        except TableNotFoundError:
            return None

    def _builder(self, name: str) -> QueryBuilder:
        return QueryBuilder().register("stored", open_table(self.folder / name))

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
        marked = CommitProperties({"userMetadata": mark.text}, app_transactions=[once])
        if stored:
            mode = OVERWRITE if how == OVERWRITE else APPEND
            stored.create_write_transaction(actions, mode, schema, commit_properties=marked)
        else:
            create_table_with_add_actions(
                (self.folder / table.name).as_uri(),
                schema,
                actions,
                configuration=store.table_properties(table),
                commit_properties=marked,
            )


def _has_number(table: DeltaTable | None, mark: Mark) -> bool:
    return bool(table and (table.transaction_version(mark.app_id) or 0) >= mark.number)


def _require_plain_files(table: DeltaTable, folder: Path) -> None:
    """With deletion vectors or renamed columns, a table's files do not hold just its rows."""
    if table.protocol().min_reader_version > 1:
        raise HabitusError(
            f"Another program has added Delta features to {folder}; give --engine spark and "
            "the lake as a file: URI."
        )
