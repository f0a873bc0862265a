"""Spreads the mining over tasks.

A community lies within one connected component of the network, and each unit is mined by itself.
Real networks have one giant component, so splitting by component alone would leave one task with
all the work. Each pair of a component and a unit is therefore dealt to a *bucket*.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of
from habitus.engine.frames import each_partition
from habitus.engine.parts import Parts
from habitus.engine.sizing import task_count
from habitus.pipeline.context import Context
from habitus.udfs.encounters import pairs as udfs

_EDGES_PER_CONTRACTION = 5_000_000


def _components(pairs: DataFrame, context: Context) -> DataFrame:
    """Columns id and component. Nodes are hashes: a collision would only make a task larger."""
    edges = pairs.select(hash_of("user_a").alias("src"), hash_of("user_b").alias("dst"))
    parts = edges.coalesce(pairs.count() // _EDGES_PER_CONTRACTION + 1)
    return context.components(each_partition(parts, udfs.contract, udfs.STARS))


def in_buckets(pairs: DataFrame, context: Context) -> Parts:
    """Copy each pair into every bucket that has one of its units. No bucket spans two parts."""
    tasks = task_count(pairs.sparkSession)
    placed = pairs.withColumn("id", hash_of("user_a")).join(
        _components(pairs, context), "id", "inner"
    )
    placed = placed.withColumn("first", F.pmod(hash_of("component"), F.lit(tasks)))
    first = F.col("first")
    bucket = F.explode(F.array_distinct(F.transform("units", lambda unit: (first + unit) % tasks)))
    copies = placed.withColumn("bucket", bucket).withColumn(
        "units", F.filter("units", lambda unit: (first + unit) % tasks == F.col("bucket"))
    )
    return context.by_number(copies.drop("id", "component", "first"), F.col("bucket"), reused=True)
