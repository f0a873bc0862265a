"""Sail as an engine.

It ignores `held`: a scratch file is deleted when the last DataFrame that reads it is collected.
"""

from contextlib import ExitStack
from pathlib import Path

from deltalake import DeltaTable
from pyspark.sql import DataFrame, SparkSession

from habitus.engine.base import Engine
from habitus.engine.bucket_files import python_files
from habitus.engine.embedded.working_files import in_files, owned_by
from habitus.engine.files import Files
from habitus.engine.machine import cores
from habitus.engine.parquet import write_with_pyarrow
from habitus.engine.parts import Parts
from habitus.engine.scratch import new_scratch_path
from habitus.model.paths import as_uri, is_in_bucket, without_file_scheme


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

    def in_parts(self, frame: DataFrame, count: int, held: ExitStack | None) -> Parts:
        return in_files(frame, count)

    def read_delta(self, path: str, version: int | None = None) -> DataFrame:
        version = DeltaTable(as_uri(path)).version() if version is None else version
        reader = self.spark.read.format("delta").option("versionAsOf", version)
        if is_in_bucket(path):
            return reader.load(as_uri(path))
        # Sail finds no table at a path with a space, an accent or a bracket.
        holder = new_scratch_path()
        holder.mkdir()
        (holder / "table").symlink_to(without_file_scheme(path), target_is_directory=True)
        return owned_by(reader.load(str(holder / "table")), holder)

    def files_at(self, path: str) -> Files:
        return python_files(path)

    def reading_tasks(self, size: int) -> int:
        return cores()

    def write_parquet(self, frame: DataFrame, folder: str) -> None:
        if is_in_bucket(folder):
            frame.write.mode("append").parquet(as_uri(folder))
        else:
            write_with_pyarrow(frame, Path(without_file_scheme(folder)))

    def read_parquet(self, folder: str, schema: str) -> DataFrame:
        return self.spark.read.schema(schema).parquet(as_uri(folder))
