"""What a lake needs of the place where its tables are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from filelock import BaseFileLock, FileLock

from habitus.model.schema import Table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.engine.delta.lease import Lease

APPEND, OVERWRITE = "append", "overwrite"
LOCK = "_lock"
COMPACTION_MARK = "habitus compaction"
# How far back a table's log is searched for habitus's marks.
RECENT_COMMITS = 200
_MARK = "habitus run "
_KEEP_THE_ROWS = (
    "OPTIMIZE",
    "VACUUM",
    "REORG",
    "SET TBLPROPERTIES",
    "UNSET TBLPROPERTIES",
    "ADD COLUMN",
)


class Mark(NamedTuple):
    """The run that makes a commit. A table takes one commit at most for each `number`."""

    lake_id: str
    number: int
    run_id: str

    @property
    def text(self) -> str:
        """The commit's userMetadata."""
        return f"{_MARK}{self.run_id} number {self.number}"

    @property
    def is_first(self) -> bool:
        """Whether the run makes the lake, so that a `runs` that exists is another writer's."""
        return self.number == 1

    @property
    def app_id(self) -> str:
        """The name under which Delta remembers the last `number`, however old the commit is."""
        return f"habitus {self.lake_id}"


class Commit(NamedTuple):
    """A commit that changed rows. Another program's has no run; one of format 1 has no number."""

    version: int
    run_id: str | None
    number: int | None


@dataclass(frozen=True)
class State:
    """A table as it is now, with the changes among its `RECENT_COMMITS`, newest first."""

    version: int
    columns: list[str]
    changes: list[Commit]
    # Whether any recent commit is habitus's.
    marked: bool

    @property
    def last_change(self) -> Commit | None:
        """None if the log no longer holds it."""
        return self.changes[0] if self.changes else None


def read_state(columns: list[str], history: Iterable[tuple[int, str, str | None]]) -> State:
    """From each commit's version, operation and userMetadata, newest first."""
    newest, changes, marked = 0, [], False
    for version, operation, text in history:
        newest, text = max(newest, version), text or ""
        marked |= text.startswith((_MARK, COMPACTION_MARK))
        if not (operation.startswith(_KEEP_THE_ROWS) or text == COMPACTION_MARK):
            run_id, _, number = text.removeprefix(_MARK).partition(" number ")
            by_run = text.startswith(_MARK)
            changes.append(
                Commit(
                    version, run_id if by_run else None, int(number) if by_run and number else None
                )
            )
    return State(newest, columns, changes, marked)


def replacing(first_us: int, last_us: int) -> str:
    """The way to write rows in place of the stored ones whose `time` is in a range."""
    return f"replace {first_us} {last_us}"


def replaced_range(how: str) -> tuple[int, int] | None:
    """The inverse of `replacing`; None for APPEND and OVERWRITE."""
    _, *ends = how.split()
    return (int(ends[0]), int(ends[1])) if ends else None


def table_properties(table: Table) -> dict[str, str]:
    """The log keeps statistics of `time` alone, as those of ids would outlive `forget`."""
    if table.types.get("time") == "timestamp":
        return {"delta.dataSkippingStatsColumns": "time"}
    return {"delta.dataSkippingNumIndexedCols": "0"}


class Store(ABC):
    """The tables and folders under `root`, each named by its path from there."""

    root: str
    # The same as a folder, where this machine can lock it.
    folder: Path | None
    # Whether `query` takes text as Spark's SQL writes it, and not as DataFusion's does.
    speaks_spark: bool

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def new_lock(self) -> BaseFileLock | Lease | None:
        """What keeps a second writer waiting, if anything does."""
        return FileLock(self.folder / LOCK) if self.folder else None

    def uri(self, name: str) -> str:
        """The same as `path`, for an engine."""
        return self.path(name)

    @abstractmethod
    def state(self, name: str) -> State | None:
        """None if there is no such table."""

    @abstractmethod
    def is_whole(self, name: str) -> bool:
        """Whether all the files of a table's newest version are there."""

    @abstractmethod
    def holds_other_files(self, name: str) -> bool:
        """Whether a folder that is no table holds files, and not those of a table being made."""

    @abstractmethod
    def count(self, name: str) -> int:
        """A table's rows."""

    @abstractmethod
    def query(self, name: str, sql: str) -> pa.Table:
        """A small result of SQL that DataFusion and Spark both take. The table is `{table}`."""

    @abstractmethod
    def stream(self, name: str, sql: str, rows: int) -> Iterator[pa.Table]:
        """`query` for a result of any size, in one piece or more. `rows` is about that size."""

    @abstractmethod
    def holding(self, table: Table, rows: DataFrame) -> Store:
        """A store in which to query rows that are stored nowhere, under the table's name."""

    @abstractmethod
    def stage(self, frame: DataFrame, folder: str) -> int:
        """Write rows as Parquet files in a new folder, and return their number."""

    @abstractmethod
    def publish(self, folder: str, table: Table, how: str, mark: Mark) -> None:
        """Commit staged rows to a table, unless it has this mark's commit or a later one."""

    @abstractmethod
    def write(self, rows: list[dict[str, object]], table: Table, how: str, mark: Mark) -> bool:
        """Commit a few rows. False if another run's commit with that number got there first."""

    @abstractmethod
    def subfolders(self, folder: str) -> list[str]:
        """The names of the folders in a folder, of those with staged tables at least."""

    @abstractmethod
    def remove(self, folder: str) -> None:
        """Delete a folder's files."""

    @abstractmethod
    def restore(self, name: str, version: int) -> bool:
        """Make an old version the newest. False if its files are gone."""

    @abstractmethod
    def add_columns(self, table: Table, names: list[str]) -> None:
        """Add declared columns to a stored table. They are null in the rows that it has."""

    @abstractmethod
    def compact(self, name: str) -> None:
        """Join a table's small files."""

    @abstractmethod
    def vacuum(self, name: str, keep_hours: int) -> None:
        """Delete the files in a table's folder that it has not needed for so long."""
