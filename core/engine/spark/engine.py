"""Apache Spark as an engine."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from threading import Thread

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, is_remote
from pyspark.sql import functions as F

from habitus.engine.arrow_udfs import ORIGINS, map_batches
from habitus.engine.base import Batches, Engine
from habitus.engine.choice import SPARK, Choice
from habitus.engine.files import Files
from habitus.engine.frames import graph_frame
from habitus.engine.parquet import write_with_pyarrow
from habitus.engine.parts import Parts, messages_by_part, read_message
from habitus.engine.scratch import new_scratch_path
from habitus.engine.sizing import task_count
from habitus.engine.spark.files import HadoopFiles, on_file_system
from habitus.engine.spark.start import STARTED_HERE
from habitus.model.paths import is_uri, literal

_ROWS_WORTH_COMPILING = 100_000
_BYTES_PER_TASK = 64 * 2**20


class SparkEngine(Engine):
    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.files = spark, HadoopFiles(spark)

    @cached_property
    def is_ours(self) -> bool:  # type: ignore[override]
        return bool(self.spark.conf.get(STARTED_HERE, None))

    def cache(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        held.callback(frame.persist().unpersist)
        ORIGINS.pop(frame, None)  # A writer is to take the cached rows.
        return frame

    def cache_briefly(self, frame: DataFrame, held: ExitStack) -> DataFrame:
        """On this machine Python writes scratch files, as Spark's cache takes row after row."""
        if not Choice(SPARK, self.spark).shares_this_disk:
            return self.cache(frame, held)
        (folder := new_scratch_path()).mkdir()
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        write_with_pyarrow(frame, folder)
        return self.spark.read.schema(frame.schema).parquet(literal(f"file:{folder}"))

    def in_parts(self, frame: DataFrame, count: int, held: ExitStack | None) -> Parts:
        messages = map_batches(frame, _as_messages, "part int, message binary")
        moved = messages.repartitionById(count, "part").select("message")
        return Parts(moved if held is None else self.cache(moved, held), _as_one_part)

    def components(self, edges: DataFrame, held: ExitStack) -> DataFrame:
        if is_remote():  # A Spark Connect server would need a plugin for GraphFrames.
            return super().components(edges, held)
        edges = self.cache(edges, held)
        graph = graph_frame(edges.select(F.col("src").alias("id")).distinct(), edges)
        # GraphX needs no checkpoint folder, and recovers from a lost executor.
        return self.cache(graph.connectedComponents(algorithm="graphx"), held)

    def read_delta(self, path: str, version: int | None = None) -> DataFrame:
        reader = self.spark.read.format("delta")
        return (reader if version is None else reader.option("versionAsOf", version)).load(path)

    def write_parquet(self, frame: DataFrame, folder: str) -> None:
        frame.write.mode("append").parquet(folder)

    def read_parquet(self, folder: str, schema: str) -> DataFrame:
        return self.spark.read.schema(schema).parquet(literal(folder))

    def files_at(self, path: str) -> Files:
        if is_remote() or (is_uri(path) and not path.startswith("file:")):
            return self.files
        # A plain path is on the default file system, which may be HDFS.
        is_local = is_uri(path) or on_file_system(self.spark, "/")[1].getScheme() == "file"
        return Files() if is_local else self.files

    def reading_tasks(self, size: int) -> int:
        return max(task_count(self.spark), size // _BYTES_PER_TASK)

    def settings_for(self, rows: int) -> dict[str, str]:
        """Turn off code generation for small queries, where it takes longer than it saves."""
        compiled = rows >= _ROWS_WORTH_COMPILING
        code = {
            "spark.sql.codegen.wholeStage": str(compiled),
            "spark.sql.codegen.factoryMode": "FALLBACK" if compiled else "NO_CODEGEN",
        }
        return code if self.is_ours else {}

    def warm_up(self) -> None:
        def run_nothing() -> None:
            with suppress(Exception):  # The first real task would meet the fault, and report it.
                rows = self.spark.range(1, numPartitions=1)
                rows.mapInArrow(lambda batches: batches, "id bigint").collect()

        if self.is_ours:
            Thread(target=run_nothing, daemon=True).start()


def _as_messages(batches: Batches) -> Batches:
    for messages in messages_by_part(batches):
        contents = pa.array((message.to_pybytes() for message in messages.values()), pa.binary())
        yield pa.record_batch({"part": pa.array(messages, pa.int32()), "message": contents})


def _as_one_part(batches: Batches) -> Iterator[Batches]:
    messages = (message.as_buffer() for batch in batches for message in batch["message"])
    yield (rows for message in messages for rows in read_message(message))
