"""Tables of bounded size that describe any number of communities, and name nobody."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

_EXAMPLES, _EXAMPLE_SIZES = 6, (3, 24)


def distribution(communities: DataFrame) -> DataFrame:
    """The `encounter_distribution` table."""
    of_bound = F.coalesce(F.col("broadcast_hours") / F.col("bound_hours"), F.lit(2))
    tenths = {
        "density_tenth": F.ceil(F.round(F.col("density") * 10, 9)),
        "broadcast_tenth": F.when(
            F.col("diameter").isNotNull(),
            F.least(F.greatest(F.ceil(of_bound * 10), F.lit(1)), F.lit(11)),
        ),
    }
    keys = "kind", "snapshot_hours", "period", "diameter", *tenths
    return with_their_people(communities.withColumns(tenths), "communities", *keys)


def with_their_people(communities: DataFrame, name: str, *keys: str) -> DataFrame:
    """For each key, the number of communities under `name`, and their distinct `users`."""
    members = communities.select(*keys, F.posexplode("members").alias("position", "user_id"))
    return members.groupBy(*keys).agg(
        F.count_if(F.col("position") == 0).alias(name), F.count_distinct("user_id").alias("users")
    )


def examples(communities: DataFrame) -> DataFrame:
    """The `encounter_examples` table: the largest shapes that are small enough to draw."""

    def position(end: Column) -> Column:
        return (F.array_position("members", end) - 1).cast("int")

    links = F.flatten(
        F.transform(
            "edges", lambda edge: F.array(position(edge["user_a"]), position(edge["user_b"]))
        )
    )
    drawable = communities.where(F.col("size").between(*_EXAMPLE_SIZES))
    shapes = drawable.select(
        "kind",
        "size",
        (F.col("period") * F.col("snapshot_hours")).alias("period_hours"),
        links.alias("links"),
    )
    # One shape for each size, period and number of edges, so that the examples differ.
    varied = shapes.groupBy("kind", "size", "period_hours", F.size("links")).agg(
        F.max("links").alias("links")
    )
    largest = Window.partitionBy("kind").orderBy(
        F.desc("size"), F.desc(F.size("links")), "period_hours"
    )
    return varied.withColumn("rank", F.row_number().over(largest)).where(F.col("rank") <= _EXAMPLES)
