"""Networks as GraphFrames. Their algorithms run in the JVM, and so need engine="spark"."""

from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.api.analyses import fed_from, remembering
from habitus.api.crossing import to_engine
from habitus.api.frames import as_input
from habitus.engine.frames import graph_frame
from habitus.jobs.profiles.job import location_graphs
from habitus.model.inputs import ENCOUNTERS
from habitus.pipeline.context import Context


def encounter_graph(encounters: DataFrame) -> Any:
    """Users, and an edge for each pair who met: `encounters`, `duration_s`, `first` and `last`."""
    rows = as_input(to_engine(encounters, ENCOUNTERS, "UTC"), ENCOUNTERS, "UTC").rows.where(
        F.col("user_a") != F.col("user_b")
    )
    pair = F.least("user_a", "user_b").alias("src"), F.greatest("user_a", "user_b").alias("dst")
    duration_s = F.greatest("end_time", "time").cast("double") - F.col("time").cast("double")
    edges = rows.groupBy(*pair).agg(
        F.count("*").alias("encounters"),
        F.sum(duration_s).alias("duration_s"),
        F.min("time").alias("first"),
        F.max("time").alias("last"),
    )
    return graph_frame(edges.select(F.explode(F.array("src", "dst")).alias("id")).distinct(), edges)


def location_graph(visits: DataFrame, rows: str | None = None) -> Any:
    """All users' location graphs, side by side.

    A vertex is one user's place, with `user_id` and `location_id`; an edge has `transitions`.
    `rows` says whether the rows are visits, scans or fixes, if the DataFrame does not.
    """
    context = Context(memory=remembering(visits, rows))
    with fed_from({"visits": visits}, context, "UTC", reused=False) as feed:
        edges = location_graphs(feed.table("trajectories"))
    places = edges.select(
        "user_id", F.explode(F.array("source", "target")).alias("location_id")
    ).distinct()

    def vertex(place: str) -> Column:
        return F.to_json(F.array("user_id", place))

    ends = {"src": vertex("source"), "dst": vertex("target")}
    return graph_frame(places.withColumn("id", vertex("location_id")), edges.withColumns(ends))
