"""Quartiles of users by places visited, radius of gyration and engagement."""

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.udfs.predictability.states import QUARTILE_DIGITS

MEASURES = {"locations": "locations", "radius": "radius_of_gyration_m", "engagement": "engagement"}
SEGMENT_NAMES = ["all", *(f"{name}_q{quartile}" for name in MEASURES for quartile in (1, 2, 3, 4))]
# Values are put in logarithmic bins, called rungs, about 0.05% apart. The histogram is then bounded
# however many users there are, and the quartiles do not depend on the partitioning.
_RUNGS_PER_E = 2000


def _rung(value: Column) -> Column:
    return F.floor(F.log1p(value) * _RUNGS_PER_E)


def histogram(scores: DataFrame) -> pd.DataFrame:
    """For each measure and rung: its users, their range of values, summed bounds and quartile.

    A rung belongs wholly to the quartile of its first user. So users with equal values are never
    split between quartiles, and a quartile can be empty.
    """
    values = F.array(*(F.col(column).cast("double") for column in MEASURES.values()))
    rungs = (
        scores.select(F.posexplode(values).alias("measure", "value"), "pi_lz", "pi_lz_shuffled")
        .where(F.col("value").isNotNull())
        .groupBy("measure", _rung(F.col("value")).alias("rung"))
        .agg(
            F.count("*").alias("users"),
            F.min("value").alias("low"),
            F.max("value").alias("high"),
            F.sum("pi_lz").alias("pi_lz"),
            F.sum("pi_lz_shuffled").alias("pi_lz_shuffled"),
        )
        .toArrow()
        .to_pandas()
        .sort_values(["measure", "rung"])
    )
    users = rungs.groupby("measure")["users"]
    below = users.cumsum() - rungs["users"]
    return rungs.assign(quartile=1 + 4 * below // users.transform("sum"))


def quartile_digits(rungs: pd.DataFrame) -> Column:
    """Each user's quartiles, packed as one integer in base QUARTILE_DIGITS.

    There is a digit for each of MEASURES, the first most significant. It is the quartile from 1 to
    4, or 0 if the user has no value.
    """
    digits = F.lit(0)
    for measure, column in enumerate(MEASURES.values()):
        own = rungs[rungs["measure"] == measure]
        digit = F.lit(0)
        for quartile, first in own.groupby("quartile")["rung"].min().items():
            digit = F.when(_rung(F.col(column)) >= int(first), int(quartile)).otherwise(digit)
        digits = digits * QUARTILE_DIGITS + digit
    return digits


def describe_segments(rungs: pd.DataFrame) -> pd.DataFrame:
    """The `predictability_segments` table."""
    named = rungs.assign(segment=np.take(SEGMENT_NAMES, 4 * rungs["measure"] + rungs["quartile"]))
    everyone = rungs[rungs["measure"] == 0].assign(segment="all", low=np.nan, high=np.nan)
    means = ["pi_lz", "pi_lz_shuffled"]
    totals = {"low": "min", "high": "max"} | dict.fromkeys(["users", *means], "sum")
    segments = pd.concat([everyone, named]).groupby("segment", as_index=False).agg(totals)
    segments[means] = segments[means].div(segments["users"], axis=0).round(10)
    return segments
