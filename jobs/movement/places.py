"""The tables with coordinates: places, the ends of flows, and where people live and work."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_large_batch
from habitus.udfs.movement import places as udfs
from habitus.udfs.movement.areas import AreaRule

# A ten-millionth of a degree is a centimetre, and far above the error of adding up floats.
_DIGITS = 7


def places_of(users: DataFrame, stay_counts: DataFrame, rule: AreaRule) -> DataFrame:
    """The `places` table, with a column `is_place` that is false for a zone or an H3 cell.

    `stay_counts` are the tallies of kind STAYS: the number of stays by area and length in minutes.
    """
    own = users.select("place_ids", "place_visits", "place_categories", "place_lat", "place_lon")
    sums = (
        each_large_batch(own, udfs.area_sums, udfs.AREA_SUMS, rule)
        .groupBy("location_id")
        .agg(
            F.max("category").alias("category"),
            F.bool_and("is_place").alias("is_place"),
            *(F.sum(name).alias(name) for name in ("visits", "users", "bits", "x", "y", "z")),
        )
    )
    x, y, z = F.col("x"), F.col("y"), F.col("z")
    from_axis = F.sqrt(x * x + y * y)

    def degrees(angle: Column) -> Column:
        return F.when(from_axis + F.abs(z) > 0, F.round(F.degrees(angle), _DIGITS))

    entropy = F.log2("visits") - F.col("bits") / F.col("visits")
    return sums.join(_median_stays(stay_counts), "location_id", "left").select(
        *("location_id", "category", "is_place", "visits", "users", "median_stay_minutes"),
        degrees(F.atan2(z, from_axis)).alias("lat"),
        degrees(F.atan2(y, x)).alias("lon"),
        F.abs(F.round(entropy, 8)).alias("user_entropy"),
    )


def _median_stays(counts: DataFrame) -> DataFrame:
    """Each area's median stay, from rows that count `amount` stays of `key` minutes at `first`."""
    place = Window.partitionBy("first")
    so_far = place.orderBy("key").rowsBetween(Window.unboundedPreceding, Window.currentRow)
    beyond_half = 2 * F.sum("amount").over(so_far) - F.sum("amount").over(place)
    lower = F.min(F.when(F.col("beyond_half") >= 0, F.col("key")))
    upper = F.min(F.when(F.col("beyond_half") > 0, F.col("key")))
    return (
        counts.withColumn("beyond_half", beyond_half)
        .groupBy(F.col("first").alias("location_id"))
        .agg(((lower + upper) / 2).alias("median_stay_minutes"))
    )


def with_positions(flows: DataFrame, places: DataFrame) -> DataFrame:
    """Add the coordinates of each flow's origin and destination."""
    for end in "origin", "destination":
        axes = (F.col(axis).alias(f"{end}_{axis}") for axis in ("lat", "lon"))
        flows = places.select(F.col("location_id").alias(end), *axes).join(flows, end)
    return flows


def home_areas(people: DataFrame, rule: AreaRule) -> DataFrame:
    """The `home_areas` table, from rows of `mobility` with `is_card` (the user has fare taps)."""
    own = [f"{role}{part}" for role in ("home", "work") for part in ("", "_lat", "_lon")]
    anchors = each_batch(people.select("is_card", *own), udfs.anchor_areas, udfs.ANCHOR_AREAS, rule)
    return anchors.groupBy("role", "location_id").agg(
        *(F.round(F.avg(axis), _DIGITS).alias(axis) for axis in ("lat", "lon")),
        F.count("*").alias("users"),
    )


def private_homes(people: DataFrame) -> DataFrame:
    """The `private_homes` table, from rows of `mobility` with `is_card` and `is_typed`.

    A home is known to be a dwelling only if the user's visits have activities (`is_typed`). The
    home of a fare card (`is_card`) is a station, which is not private.
    """
    dwellers = people.where(F.col("is_typed") & ~F.col("is_card") & F.col("home").isNotNull())
    return dwellers.groupBy(F.col("home").alias("location_id")).agg(F.count("*").alias("residents"))
