"""Sail as an engine. Its files go with the last DataFrame that reads them, not with `held`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from habitus.engine.base import Engine, Parts
from habitus.engine.columns import hash_of
from habitus.engine.delta.local import open_table
from habitus.engine.embedded.working_files import PART, in_parts, owned_by
from habitus.engine.files import Files
from habitus.engine.machine import cores
from habitus.engine.scratch import new_scratch_path
from habitus.engine.sizing import task_count
from habitus.model.paths import without_file_scheme


class EmbeddedEngine(Engine):
    is_ours = True

    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.files = spark, Files()

    def cache(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        folder = new_scratch_path()
        self.write_parquet(frame, str(folder))
        if not folder.exists():
            return self.spark.createDataFrame([], frame.schema)
        return owned_by(self.spark.read.parquet(folder.as_uri()), folder)

    def by_key(
        self, frame: DataFrame, keys: Sequence[str], held: ExitStack, *, reused: bool
    ) -> Parts:
        count = task_count(self.spark)
        return in_parts(frame.withColumn(PART, F.pmod(hash_of(*keys), F.lit(count))), count)

    def by_number(self, frame: DataFrame, column: str, held: ExitStack) -> Parts:
        return in_parts(frame.withColumn(PART, F.col(column)), task_count(self.spark))

    def components(self, edges: DataFrame, held: ExitStack) -> DataFrame:
        from scipy import sparse

        ends = np.concatenate([end.to_numpy() for end in edges.select("src", "dst").toArrow()])
        nodes, codes = np.unique(ends, return_inverse=True)
        links = np.ones(len(ends) // 2, bool), tuple(codes.reshape(2, -1))
        graph = sparse.coo_array(links, shape=(len(nodes), len(nodes)))
        _, component = sparse.csgraph.connected_components(graph, directed=False)
        return self.spark.createDataFrame(pa.table({"id": nodes, "component": component}))

    def read_delta(self, path: str, version: int | None = None) -> DataFrame:
        folder = Path(without_file_scheme(path))
        version = open_table(folder).version() if version is None else version
        # Sail finds no table at a path with a space, an accent or a bracket.
        holder = new_scratch_path()
        holder.mkdir()
        (holder / "table").symlink_to(folder, target_is_directory=True)
        reader = self.spark.read.format("delta").option("versionAsOf", version)
        return owned_by(reader.load(str(holder / "table")), holder)

    def reading_tasks(self, size: int) -> int:
        return cores()

    def write_parquet(self, frame: DataFrame, folder: str) -> None:
        # Sail takes a plain path for a glob.
        frame.write.mode("append").parquet(Path(without_file_scheme(folder)).as_uri())

    def read_parquet(self, folder: str, schema: str) -> DataFrame:
        return self.spark.read.schema(schema).parquet(Path(without_file_scheme(folder)).as_uri())
