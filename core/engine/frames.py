"""The DataFrame idioms that jobs and ingest share."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial, reduce
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from habitus.engine.arrow_udfs import ORIGINS, map_batches
from habitus.engine.sizing import task_count
from habitus.model.schema import Table
from habitus.udfs.shared.gathering import gathered

_LARGE_BYTES = 48 * 2**20


def conform(frame: DataFrame, table: Table) -> DataFrame:
    """Exactly the table's columns, with their types and comments."""
    conformed = frame.select(
        [
            F.col(name).cast(kind).alias(name, metadata={"comment": comment})
            for name, kind, comment in table.columns
        ]
    )
    if (origin := ORIGINS.get(frame)) and f"{origin.schema},".startswith(f"{table.ddl()},"):
        ORIGINS[conformed] = origin
    return conformed


def local_frame(spark: SparkSession, rows: pd.DataFrame, table: Table) -> DataFrame:
    """A table that was computed on the driver. NaN becomes null."""
    if rows.empty:
        return empty_frame(spark, table)
    columns = pa.Table.from_pandas(rows[table.names], preserve_index=False)
    return spark.createDataFrame(columns, table.ddl()).coalesce(1)


def empty_frame(spark: SparkSession, table: Table) -> DataFrame:
    """The table with no rows."""
    nulls = ", ".join(f"CAST(NULL AS {kind}) AS `{name}`" for name, kind, _ in table.columns)
    return spark.sql(f"SELECT {nulls} LIMIT 0")


def each_batch(
    frame: DataFrame, body: Callable[..., pa.RecordBatch], schema: str, *arguments: Any
) -> DataFrame:
    """Call `body(batch, *arguments)` on the executors, once for each Arrow batch."""
    return map_batches(
        frame, lambda batches: (body(batch, *arguments) for batch in batches if len(batch)), schema
    )


def each_large_batch(
    frame: DataFrame, body: Callable[..., pa.RecordBatch], schema: str, *arguments: Any
) -> DataFrame:
    """`each_batch` for a body that adds rows up, and so returns less for fewer, larger batches."""
    return map_batches(
        frame,
        lambda batches: (body(batch, *arguments) for batch in gathered(batches, _LARGE_BYTES)),
        schema,
    )


def each_partition(
    frame: DataFrame,
    body: Callable[..., Iterator[pa.RecordBatch]],
    schema: str,
    /,
    **arguments: Any,
) -> DataFrame:
    """Call `body(batches, **arguments)` on the executors, once for each partition."""
    return map_batches(frame, partial(body, **arguments), schema)


def spread(frame: DataFrame, *keys: str | Column) -> DataFrame:
    """Partition by `keys` for work that is heavy for its bytes, which Spark would coalesce."""
    return frame.repartition(task_count(frame.sparkSession), *keys)


def with_columns(frame: DataFrame, columns: dict[str, Column]) -> DataFrame:
    """`withColumns`, which Spark Connect refuses to do with no columns."""
    return frame.withColumns(columns) if columns else frame


def with_nulls(frame: DataFrame, table: Table, names: Collection[str]) -> DataFrame:
    """Add the named columns of `table`, with null in every row."""
    kinds = {name: kind for name, kind, _ in table.columns if name in names}
    return with_columns(frame, {name: F.lit(None).cast(kind) for name, kind in kinds.items()})


def union_of(frames: Iterable[DataFrame]) -> DataFrame:
    """All their rows, by the columns' names. A column that one lacks is null there."""
    return reduce(lambda first, second: first.unionByName(second, allowMissingColumns=True), frames)


def graph_frame(vertices: DataFrame, edges: DataFrame) -> Any:
    """A GraphFrame, from columns id, and src and dst."""
    from graphframes import GraphFrame

    return GraphFrame(vertices, edges)


def sums_by(frame: DataFrame, key: str, value: str) -> dict[int, int]:
    """The sum of `value` for each `key`, of which there are few."""
    return {row[0]: row[1] for row in frame.groupBy(key).agg(F.sum(value)).collect()}
