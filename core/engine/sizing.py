"""Fits an engine that habitus started to the work at hand. A user's own session is never tuned."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext

from pyspark.sql import SparkSession

from habitus.engine.choice import engine_of
from habitus.engine.machine import cores

PARTITIONS = "spark.sql.shuffle.partitions"
_SPARK_DEFAULT_PARTITIONS = 200
_ROWS_PER_PARTITION = 1_000_000


def task_count(spark: SparkSession) -> int:
    """The session's number of shuffle partitions; Spark's default if it is set to `auto`."""
    setting = spark.conf.get(PARTITIONS) or ""
    return int(setting) if setting.isdigit() else _SPARK_DEFAULT_PARTITIONS


def partitioned_for(spark: SparkSession, rows: int) -> AbstractContextManager[None]:
    """Within a block, shuffle into a partition for each million rows, and as many for each core."""
    if not engine_of(spark).is_ours:
        return nullcontext()
    needed = (rows // (_ROWS_PER_PARTITION * cores()) + 1) * cores()
    return configured(spark, {PARTITIONS: str(max(needed, task_count(spark)))})


@contextmanager
def sized_for(spark: SparkSession, rows: int) -> Iterator[None]:
    """`partitioned_for`, with the engine's other settings for queries of at most `rows`."""
    with partitioned_for(spark, rows), configured(spark, engine_of(spark).settings_for(rows)):
        yield


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """Change settings of any session for the length of a block."""
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, earlier in before.items():
            if earlier is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, earlier)
