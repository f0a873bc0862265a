"""What an engine provides beyond the DataFrame API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from habitus.engine import listing
from habitus.model.paths import is_remote

Batches = Iterator[pa.RecordBatch]

# The column that says which file a row of a table came from.
SOURCE = "habitus source"


def _as_one_part(batches: Batches) -> Iterator[Batches]:
    yield batches


@dataclass(frozen=True)
class Parts:
    """Rows in parts that each fit in memory, with all the rows of a key in one part."""

    frame: DataFrame
    # From the batches of a partition of `frame` to the batches of each of its parts.
    split: Callable[[Batches], Iterator[Batches]] = _as_one_part

    def each(self, body: Callable[..., Batches], schema: str, /, **arguments: Any) -> DataFrame:
        """Call `body(batches, **arguments)` on the executors, once for each part."""
        split = self.split
        return self.frame.mapInArrow(
            lambda batches: chain.from_iterable(body(part, **arguments) for part in split(batches)),
            schema,
        )


class Files(ABC):
    """Finds and reads input files. A row's source is a short text that `path_of` explains."""

    # From a source to its path as people type it. It can be sent to the executors.
    path_of: Callable[[str], str]

    @abstractmethod
    def list_files(self, pattern: str) -> list[str] | None:
        """The files at or below a glob, or None if it matches nothing.

        Files and folders whose names start with a dot or an underscore are not listed.
        """

    def hidden_files(self, pattern: str) -> list[str]:
        """The files that `list_files` leaves out for an underscore, where this disk shows them."""
        return listing.underscored_files(pattern) if not is_remote(pattern) else []

    @abstractmethod
    def has_delta_log(self, folder: str) -> bool:
        """Whether Delta has begun a table in `folder`, even one with no commit yet."""

    @abstractmethod
    def read_lines(self, files: list[str], *, whole: bool, holding: str = "") -> DataFrame:
        """Columns source, block and line (bytes). Block 0 holds a file's first lines, in order.

        With `whole`, each file is one line. Compressed files are told by their endings. A line
        beyond block 0 that is not `holding` a character may be left out.
        """

    @abstractmethod
    def read_parquet(
        self, root: str, files: list[str], wanted: Callable[[list[str]], list[str]]
    ) -> DataFrame:
        """The files found under `root` as one table: SOURCE, and the columns that `wanted` picks.

        Folders named like `day=...` give columns, which are kept as text.
        """


class Engine(ABC):
    """A running engine. What a method keeps is released when the stack `held` is closed."""

    spark: SparkSession
    files: Files
    # Whether habitus started it on this machine, and so may tune it.
    is_ours: bool

    @abstractmethod
    def cache(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        """The same rows, computed once. Their order and partitioning may change."""

    @abstractmethod
    def by_key(
        self, frame: DataFrame, keys: Sequence[str], held: ExitStack, *, reused: bool
    ) -> Parts:
        """`sizing.task_count` parts. `reused` says that they are read more than once."""

    @abstractmethod
    def by_number(self, frame: DataFrame, column: str, held: ExitStack) -> Parts:
        """The parts that `column` numbers, from 0 up to `sizing.task_count`, for repeated use."""

    @abstractmethod
    def components(self, edges: DataFrame, held: ExitStack) -> DataFrame:
        """Columns id and component, from columns src and dst in which each node is some src."""

    @abstractmethod
    def read_delta(self, path: str, version: int | None = None) -> DataFrame:
        """A Delta table, at its newest version or at a given one."""

    @abstractmethod
    def write_parquet(self, frame: DataFrame, folder: str) -> None:
        """Add files to a folder. No rows may make no file."""

    @abstractmethod
    def read_parquet(self, folder: str, schema: str) -> DataFrame:
        """The rows that `write_parquet` wrote."""

    def settings_for(self, rows: int) -> dict[str, str]:
        """The settings, besides partitions, that suit queries of at most so many rows."""
        return {}

    def warm_up(self) -> None:  # noqa: B027
        """Prepare to run Python on the executors, while the driver does other things."""
