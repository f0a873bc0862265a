"""Files through Spark's file systems, so that any store works like a local disk."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.parquet
from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from habitus.engine.base import SOURCE, Files
from habitus.engine.columns import quoted
from habitus.engine.frames import with_columns
from habitus.engine.sizing import configured
from habitus.model.errors import unreadable_parquet
from habitus.model.paths import literal, readable

_NANOS_AS_NUMBERS = "spark.sql.legacy.parquet.nanosAsLong"


class HadoopFiles(Files):
    """A source is the file's URI."""

    def __init__(self, spark: SparkSession) -> None:
        self._spark, self.path_of = spark, readable

    def list_files(self, pattern: str) -> list[str] | None:
        # In a lone path Spark looks for a streaming sink's list of files, and logs a stack trace if
        # that path is a glob or missing. Given the path twice, it does not look.
        try:
            found = self._spark.read.load([pattern] * 2, "binaryFile", recursiveFileLookup=True)
            return sorted(set(map(readable, found.inputFiles())))
        except AnalysisException as error:
            if error.getCondition() == "PATH_NOT_FOUND":
                return None
            raise

    def has_delta_log(self, folder: str) -> bool:
        return self.list_files(literal(f"{folder}/_delta_log")) is not None

    def read_lines(self, files: list[str], *, whole: bool, holding: str = "") -> DataFrame:
        lines = self._spark.read.text(
            [literal(file) for file in files], wholetext=whole, recursiveFileLookup=True
        ).select(
            F.col("_metadata.file_path").alias("source"),
            F.col("_metadata.file_block_start").alias("block"),
            F.col("value").cast("binary").alias("line"),
        )
        wanted = (F.col("block") == 0) | F.col("line").cast("string").contains(holding)
        return lines.where(wanted) if holding else lines

    def read_parquet(
        self, root: str, files: list[str], wanted: Callable[[list[str]], list[str]]
    ) -> DataFrame:
        as_text = {"spark.sql.sources.partitionColumnTypeInference.enabled": "false"}
        with configured(self._spark, as_text):
            try:
                with configured(self._spark, {_NANOS_AS_NUMBERS: "false"}):
                    rows = self._parquet(root, files)
            except (PySparkException, Py4JJavaError) as error:
                if "TIMESTAMP(NANOS" not in str(error):
                    cause = re.search(r"\[[A-Z_.]+\] ([^\n]*)", str(error))
                    raise unreadable_parquet(root, cause[1] if cause else None) from None
                # pandas writes nanoseconds, which Spark reads only as bare numbers.
                schema = pyarrow.parquet.read_schema(files[0])
                nanos = [each for each in schema if getattr(each.type, "unit", None) == "ns"]
                self._spark.conf.set(_NANOS_AS_NUMBERS, "true")  # It is read again at each scan.
                rows = self._parquet(root, files)
                rows = with_columns(rows, {each.name: _from_nanos(each) for each in nanos})
        return rows.select(*map(quoted, [SOURCE, *wanted(rows.drop(SOURCE).columns)]))

    def _parquet(self, root: str, files: list[str]) -> DataFrame:
        reader = self._spark.read.option("mergeSchema", True)
        partitioned = any(re.search(r"/[^/]+=[^/]*/", file.removeprefix(root)) for file in files)
        if partitioned and literal(root) == root:
            reader = reader.option("basePath", root)
        else:
            reader = reader.option("recursiveFileLookup", True)
        rows = reader.parquet(*map(literal, files))
        return rows.withColumn(SOURCE, F.col("_metadata.file_path"))


def _from_nanos(field: pa.Field) -> Column:
    micros = F.call_function("div", quoted(field.name), F.lit(1000))
    if field.type.tz:
        return F.timestamp_micros(micros)
    return F.timestamp_add("MICROSECOND", micros, F.lit("1970-01-01").cast("timestamp_ntz"))
