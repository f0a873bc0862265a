"""Files through Spark's file systems, so that any store works like a local disk."""

import io
from collections.abc import Iterator
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, is_remote
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from habitus.engine.files import BUFFER_BYTES, URI, RemoteFiles, missable
from habitus.engine.spark.streams import ConnectStream, HadoopStream
from habitus.model.paths import literal, readable


def on_file_system(spark: SparkSession, uri: str) -> tuple[Any, Any]:
    """Hadoop's Path for a URI, and its FileSystem. Spark Connect has neither."""
    session: Any = spark
    path = session._jvm.org.apache.hadoop.fs.Path(uri)
    return path, path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())


class HadoopFiles(RemoteFiles):
    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def list_files(self, pattern: str) -> list[str] | None:
        # In a lone path Spark looks for a streaming sink's list of files, and logs a stack trace if
        # that path is a glob or missing. Given the path twice, it does not look.
        try:
            found = self._spark.read.load(
                [pattern] * 2, "binaryFile", recursiveFileLookup=True, ignoreMissingFiles=True
            )
            return sorted(set(map(readable, found.inputFiles())))
        except AnalysisException as error:
            if error.getCondition() == "PATH_NOT_FOUND":
                return None
            raise

    def hidden_files(self, path: str) -> list[str]:
        return [] if is_remote() else missable(self._walk(path))

    def has_delta_log(self, folder: str) -> bool:
        return self.list_files(literal(f"{folder}/_delta_log")) is not None

    def open(self, path: str) -> io.BufferedReader:
        if is_remote():
            return io.BufferedReader(ConnectStream(self._binary_files([path]), path), BUFFER_BYTES)
        return io.BufferedReader(HadoopStream(*on_file_system(self._spark, path)), BUFFER_BYTES)

    def read_whole(self, paths: list[str]) -> DataFrame:
        return self._binary_files(paths).select(F.col("_metadata.file_path").alias(URI), "content")

    def read_lines(self, paths: list[str]) -> DataFrame:
        lines = self._spark.read.text([*map(literal, paths)], recursiveFileLookup=True)
        end = F.col("_metadata.file_block_start") + F.col("_metadata.file_block_length")
        return lines.select(
            F.col("_metadata.file_path").alias(URI),
            F.col("_metadata.file_block_start").alias("start"),
            F.when(end < F.col("_metadata.file_size"), end).alias("end"),
            F.col("value").cast("binary").alias("line"),
        )

    def read_parquet(self, paths: list[str], schema: StructType) -> DataFrame:
        reader = self._spark.read.schema(schema).option("recursiveFileLookup", True)
        return reader.parquet(*map(literal, paths)).withColumn(URI, F.col("_metadata.file_path"))

    def _binary_files(self, paths: list[str]) -> DataFrame:
        return self._spark.read.load([*map(literal, paths)], "binaryFile", recursiveFileLookup=True)

    def _walk(self, path: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each file, and the names that lead to it from its match."""
        pattern, file_system = on_file_system(self._spark, path)
        exact = on_file_system(self._spark, literal(path))[0]
        for match in file_system.globStatus(exact) or file_system.globStatus(pattern) or []:
            root, files = match.getPath().toString(), file_system.listFiles(match.getPath(), True)
            while files.hasNext():
                file = files.next().getPath().toString()
                below = file.removeprefix(root) or file.rpartition("/")[2]
                yield file, tuple(below.split("/"))
