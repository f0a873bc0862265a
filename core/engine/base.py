"""What an engine provides beyond the DataFrame API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from habitus.engine.arrow_udfs import Batches, map_batches
from habitus.engine.files import Files

__all__ = ["Batches", "Engine", "Parts"]


def _as_one_part(batches: Batches) -> Iterator[Batches]:
    yield batches


@dataclass(frozen=True)
class Parts:
    """Rows in parts that each fit in memory, with all the rows of a key in one part."""

    frame: DataFrame
    # Turns the batches of one partition of `frame` into the batches of each part in it.
    split: Callable[[Batches], Iterator[Batches]] = _as_one_part

    def each(self, body: Callable[..., Batches], schema: str, /, **arguments: Any) -> DataFrame:
        """Call `body(batches, **arguments)` on the executors, once for each part."""
        split = self.split
        return map_batches(
            self.frame,
            lambda batches: chain.from_iterable(body(part, **arguments) for part in split(batches)),
            schema,
        )


class Engine(ABC):
    """A running engine. Closing the stack `held` releases the rows that a method has cached."""

    spark: SparkSession
    # Lists and opens files as the engine sees them.
    files: Files
    # Whether habitus started it on this machine, and so may tune it.
    is_ours: bool

    @abstractmethod
    def cache(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        """The same rows, computed once. Their order and partitioning may change."""

    def cache_mapped(
        self,
        frame: DataFrame,
        body: Callable[[Batches], Batches],
        schema: StructType,
        held: ExitStack,
    ) -> DataFrame:
        """`cache` of `map_batches`, except that the result may be read only until `held` closes."""
        return self.cache(map_batches(frame, body, schema), held)

    @abstractmethod
    def by_key(
        self, frame: DataFrame, keys: Sequence[str], held: ExitStack, *, reused: bool
    ) -> Parts:
        """Split rows by key into `sizing.task_count` parts. Give `reused` to read them twice."""

    @abstractmethod
    def by_number(self, frame: DataFrame, column: str, held: ExitStack) -> Parts:
        """Split rows by a part number below `sizing.task_count`. The parts can be read again."""

    @abstractmethod
    def components(self, edges: DataFrame, held: ExitStack) -> DataFrame:
        """The connected components of a graph, as columns id and component.

        `edges` has columns src and dst, and every node has to occur in src.
        """

    @abstractmethod
    def read_delta(self, path: str, version: int | None = None) -> DataFrame:
        """A Delta table, at its newest version or at a given one."""

    @abstractmethod
    def write_parquet(self, frame: DataFrame, folder: str) -> None:
        """Add Parquet files to a folder. An empty DataFrame may add none."""

    @abstractmethod
    def read_parquet(self, folder: str, schema: str) -> DataFrame:
        """The rows that `write_parquet` wrote."""

    def files_at(self, path: str) -> Files:
        """The files among which to find and open an input's path."""
        return Files()

    @abstractmethod
    def reading_tasks(self, size: int) -> int:
        """The most tasks among which to share the reading of so many bytes."""

    def settings_for(self, rows: int) -> dict[str, str]:
        """The settings, besides partitions, that suit queries of at most so many rows."""
        return {}

    def warm_up(self) -> None:  # noqa: B027
        """Prepare to run Python on the executors, while the driver does other things."""
