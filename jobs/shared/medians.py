"""The median of a column with a row for each person."""

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.shared.statistics import Estimate, ranks_around_median


def median_of(rows: DataFrame, column: str, people: int) -> Estimate:
    """The median, with a 95% interval from order statistics. `people` counts the non-null rows."""
    shares = (np.array(ranks_around_median(people)) / max(people - 1, 1)).tolist()
    return Estimate(*rows.agg(F.percentile(column, [0.5, *shares])).collect()[0][0])
