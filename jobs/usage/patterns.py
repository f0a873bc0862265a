"""Each community's pattern, and the pattern in words."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.usage.wording import in_words

COMMUNITY = ["view", "cohort", "community"]


def patterns(members: DataFrame, sizes: DataFrame, cells: DataFrame, alpha: float) -> DataFrame:
    """The share of each community's members for whom each cell is frequent."""
    # The slack keeps a cell with exactly alpha times the largest count on the right side.
    least = F.array_max("shares") * alpha * (1 - 1e-12)
    each_cell = F.inline(F.arrays_zip("cells", "shares")).alias("cell", "share")
    counts = (
        members.select("view", "cohort", "found", least.alias("least"), each_cell)
        .where(F.col("share") >= F.col("least"))
        .groupBy("view", "cohort", "found", "cell")
        .agg(F.count("*").alias("users"))
    )
    labelled = counts.join(sizes, ["view", "cohort", "found"], "inner").join(
        cells, ["view", "cell"], "inner"
    )
    return labelled.withColumn("share", F.col("users") / F.col("members"))


def _describe(cohort: pd.DataFrame) -> pd.DataFrame:
    rows = [(*key, in_words(key[0], pattern)) for key, pattern in cohort.groupby(COMMUNITY)]
    return pd.DataFrame(rows, columns=[*COMMUNITY, "description"])


def descriptions(found: DataFrame) -> DataFrame:
    by_cohort = found.select(*COMMUNITY, "row", "column", "users").groupBy("view", "cohort")
    return by_cohort.applyInPandas(
        _describe, "view string, cohort string, community int, description string"
    )
