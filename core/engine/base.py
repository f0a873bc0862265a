"""What an engine provides beyond the DataFrame API."""

from abc import ABC, abstractmethod
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from habitus.engine.arrow_udfs import Batches
from habitus.engine.files import Files
from habitus.engine.parts import Parts

__all__ = ["Batches", "Engine"]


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

    def cache_briefly(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        """`cache`, except that the result may be read only until `held` closes."""
        return self.cache(frame, held)

    @abstractmethod
    def in_parts(self, frame: DataFrame, count: int, held: ExitStack | None) -> Parts:
        """Split rows by their column PART, which is below `count`. `held` keeps them for reuse."""

    def components(self, edges: DataFrame, held: ExitStack) -> DataFrame:
        """The connected components of a graph, as columns id and component.

        `edges` has columns src and dst, and every node has to occur in src. Unless an engine has a
        way of its own, they all come to the driver.
        """
        from scipy import sparse

        ends = np.concatenate([end.to_numpy() for end in edges.select("src", "dst").toArrow()])
        nodes, codes = np.unique(ends, return_inverse=True)
        links = np.ones(len(ends) // 2, bool), tuple(codes.reshape(2, -1))
        graph = sparse.coo_array(links, shape=(len(nodes), len(nodes)))
        _, component = sparse.csgraph.connected_components(graph, directed=False)
        return self.spark.createDataFrame(pa.table({"id": nodes, "component": component}))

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
