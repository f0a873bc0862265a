"""The operations that a lake needs from the disk or the object store that holds its tables."""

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
_LOCK = "_lock"
# The file that makes a folder exist on an object store. Spark would not list a hidden one.
FOLDER_FILE = "folder"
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
    """Says which run makes a commit. A table takes at most one commit for each run `number`."""

    lake_id: str
    number: int
    run_id: str

    @property
    def text(self) -> str:
        """The commit's userMetadata."""
        return f"{_MARK}{self.run_id} number {self.number}"

    @property
    def is_first(self) -> bool:
        """Whether the run creates the lake. If `runs` exists then, another writer was first."""
        return self.number == 1

    @property
    def app_id(self) -> str:
        """The name under which Delta remembers the last `number`, however old the commit is."""
        return f"habitus {self.lake_id}"


class Commit(NamedTuple):
    """A commit that changed rows.

    `run_id` is None if another program made it, and `number` also if the lake had format 1.
    """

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
        """The newest commit that changed rows; None if the log no longer holds it."""
        return self.changes[0] if self.changes else None


def read_state(columns: list[str], history: Iterable[tuple[int, str, str | None]]) -> State:
    """A table's state, from the version, operation and userMetadata of commits, newest first."""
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
    """A write mode, like APPEND, that replaces the stored rows whose `time` is in a range."""
    return f"replace {first_us} {last_us}"


def replaced_range(how: str) -> tuple[int, int] | None:
    """The inverse of `replacing`; None for APPEND and OVERWRITE."""
    _, *ends = how.split()
    return (int(ends[0]), int(ends[1])) if ends else None


def table_properties(table: Table) -> dict[str, str]:
    """Delta properties that log statistics of `time` alone. Those of ids would outlive `forget`."""
    if table.types.get("time") == "timestamp":
        return {"delta.dataSkippingStatsColumns": "time"}
    return {"delta.dataSkippingNumIndexedCols": "0"}


class Store(ABC):
    """The tables and folders under `root`, each named by its path from there."""

    root: str
    # `root` as a path on this machine's disk; None for a remote store.
    folder: Path | None
    # Whether `query` takes text as Spark's SQL writes it, and not as DataFusion's does.
    speaks_spark: bool

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def new_lock(self) -> BaseFileLock | Lease | None:
        """The lock that keeps a second writer waiting. With None, the later commit is refused."""
        return FileLock(self.folder / _LOCK) if self.folder else None

    def uri(self, name: str) -> str:
        """`path` in the form that an engine takes."""
        return self.path(name)

    @abstractmethod
    def state(self, name: str) -> State | None:
        """None if there is no such table."""

    @abstractmethod
    def is_whole(self, name: str) -> bool:
        """Whether all the files of a table's newest version are there."""

    @abstractmethod
    def holds_other_files(self, name: str) -> bool:
        """Whether a folder holds files although no Delta table has been begun in it."""

    @abstractmethod
    def count(self, name: str) -> int:
        """The number of a table's rows."""

    @abstractmethod
    def query(self, name: str, sql: str) -> pa.Table:
        """Run SQL with a small result. It has to suit DataFusion and Spark, and say `{table}`."""

    @abstractmethod
    def stream(self, name: str, sql: str, rows: int) -> Iterator[pa.Table]:
        """`query` for a result of any size, in one piece or more. `rows` is about that size."""

    @abstractmethod
    def holding(self, table: Table, rows: DataFrame) -> Store:
        """A temporary store in which computed rows can be queried as if they were `table`."""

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
        """The names of the folders in a folder. One with no file below it may be missing."""

    @abstractmethod
    def make_folder(self, folder: str) -> None:
        """Make a folder that `subfolders` lists, also on a store that has no empty folders."""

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
