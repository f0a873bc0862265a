"""Each community's pattern, and the pattern in words."""

from itertools import groupby

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.udfs.demand import VIEWS

COMMUNITY = ["view", "cohort", "community"]
_LEADING_SHARE, _LEADING_LABELS = 0.5, 3


def patterns(members: DataFrame, sizes: DataFrame, cells: DataFrame, alpha: float) -> DataFrame:
    """The share of each community's members for whom each cell is frequent."""
    # The slack keeps a cell with exactly alpha times the largest count on the right side.
    least = F.array_max("shares") * alpha * (1 - 1e-12)
    frequent = F.filter("cells", lambda _, i: F.col("shares")[i] >= F.col("least"))
    counts = (
        members.withColumn("least", least)
        .select("view", "cohort", "found", F.explode(frequent).alias("cell"))
        .groupBy("view", "cohort", "found", "cell")
        .agg(F.count("*").alias("users"))
    )
    labelled = counts.join(sizes, ["view", "cohort", "found"], "inner").join(
        cells, ["view", "cell"], "inner"
    )
    return labelled.withColumn("share", F.col("users") / F.col("members"))


def _hours(leading: list[str]) -> str:
    hours = sorted(map(int, leading))
    runs = [
        [hour for _, hour in run]
        for _, run in groupby(enumerate(hours), lambda pair: pair[1] - pair[0])
    ]
    if len(runs) > 1 and hours[0] == 0 and hours[-1] == 23:
        runs[-1] += runs.pop(0)
    if len(hours) > 14 or len(runs) > _LEADING_LABELS:
        return "throughout the day"
    return ", ".join(f"{run[0]:02}:00–{run[-1] + 1:02}:00" for run in runs)


def in_words(view: str, pattern: pd.DataFrame) -> str:
    """The labels and hours that carry at least half as much of a pattern as the leading one."""
    words = {}
    for axis, side in zip(VIEWS[view], ("row", "column"), strict=True):
        totals = pattern.groupby(side)["users"].sum().sort_values(ascending=False, kind="stable")
        leading = totals.index[totals >= _LEADING_SHARE * totals.max()].tolist()
        words[axis] = _hours(leading) if axis == "hour" else ", ".join(leading[:_LEADING_LABELS])
    parts = words.get("service"), words.get("scene") and f"at {words['scene']}", words.get("hour")
    return "; ".join(filter(None, parts))


def _describe(cohort: pd.DataFrame) -> pd.DataFrame:
    rows = [(*key, in_words(key[0], pattern)) for key, pattern in cohort.groupby(COMMUNITY)]
    return pd.DataFrame(rows, columns=[*COMMUNITY, "description"])


def descriptions(found: DataFrame) -> DataFrame:
    by_cohort = found.select(*COMMUNITY, "row", "column", "users").groupBy("view", "cohort")
    return by_cohort.applyInPandas(
        _describe, "view string, cohort string, community int, description string"
    )
