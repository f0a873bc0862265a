"""The test of whether users score higher than a baseline of their own."""

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean, steady
from habitus.jobs.shared.statistics import around, p_of_gain
from habitus.model.findings import Evidence

GAP_THAT_MATTERS = 0.01


def paired_gain(users: DataFrame, gain: Column, reported: Column) -> Evidence:
    """Whether the mean of each user's `gain` over their baseline is above 0.

    The evidence gives the mean of `reported`, and as chance that mean less the mean gain.
    """
    totals = mean(reported), steady(F.stddev_pop(reported)), mean(gain), mean(gain * gain)
    count, value, deviation, average, square = users.agg(F.count("*"), *totals).collect()[0]
    return Evidence(
        *around(value, deviation / np.sqrt(max(count - 1, 1)), count),
        chance=value - average,
        people=count,
        p_value=float(p_of_gain(count * average, count * square)),
        matters=average >= GAP_THAT_MATTERS,
    )
