"""Networks as GraphFrames."""

from graphframes import GraphFrame
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.api.frames import as_input
from habitus.inputs import ENCOUNTERS


def _with_vertices(edges: DataFrame) -> GraphFrame:
    return GraphFrame(edges.select(F.explode(F.array("src", "dst")).alias("id")).distinct(), edges)


def encounter_graph(encounters: DataFrame) -> GraphFrame:
    """Users, and an edge for each pair who met: `encounters`, `duration_s`, `first` and `last`."""
    rows = as_input(encounters, ENCOUNTERS, "UTC").where(F.col("user_a") != F.col("user_b"))
    pair = F.least("user_a", "user_b").alias("src"), F.greatest("user_a", "user_b").alias("dst")
    duration_s = F.greatest("end_time", "time").cast("double") - F.col("time").cast("double")
    return _with_vertices(
        rows.groupBy(*pair).agg(
            F.count("*").alias("encounters"),
            F.sum(duration_s).alias("duration_s"),
            F.min("time").alias("first"),
            F.max("time").alias("last"),
        )
    )
