"""Derives a label from a column, such as a scene from a category, once per distinct value."""

from collections.abc import Callable

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch
from habitus.pipeline.context import Context

_LISTED = 8


def _labelled(counts: pa.RecordBatch, label: Callable[[str], str | None]) -> pa.RecordBatch:
    return counts.append_column(
        "label", pa.array(map(label, counts["value"].to_pylist()), pa.string())
    )


def with_labels(
    rows: DataFrame, field: str, label: Callable[[str], str | None], result: str, context: Context
) -> DataFrame:
    """Add the column `result`: `label` applied to the column `field`, or null if it gives None.

    The run's notes say what share of the rows got a label, and list the commonest values that did
    not.
    """
    counts = rows.groupBy(F.col(field).alias("value")).count().dropna()
    labels = context.cache(
        each_batch(counts, _labelled, "value string, count bigint, label string", label)
    )
    unmatched = F.when(F.col("label").isNull(), F.col("count"))
    total, missed = labels.agg(F.sum("count"), F.sum(unmatched)).collect()[0]
    if missed:
        commonest = (
            labels.where(F.col("label").isNull()).orderBy(F.desc("count"), "value").limit(_LISTED)
        )
        listed = ", ".join(f"{value} ({count:,})" for value, count, _ in commonest.collect())
        context.notes.append(
            f"{1 - missed / total:.1%} of the rows with a {field} get their {result} from it."
        )
        context.private_notes.append(f"The commonest values of {field} with no {result}: {listed}.")
    elif total:
        context.notes.append(f"Every row with a {field} gets its {result} from it.")
    return rows.join(
        labels.select(F.col("value").alias(field), F.col("label").alias(result)), field, "left"
    )
