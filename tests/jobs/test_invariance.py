"""No result depends on row order, partition count, Arrow batch size or Spark's code generation."""

import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F

from habitus.api.analyses import analyse
from habitus.engine.sizing import configured
from support import in_one_order


def results(job, frame):
    found = analyse(job, {"visits": frame}, settings={"profiles.min_users": 10})
    create = frame.sparkSession.createDataFrame
    tables = {name: create(in_one_order(t.toArrow()), t.schema) for name, t in found.items()}
    found.unpersist()
    return tables


@pytest.mark.parametrize(
    "job", ["trajectories", "motifs", "predictability", "regularity", "profiles"]
)
def test_another_order_partitioning_and_batch_size_give_equal_tables(spark, frame, job):
    expected = results(job, frame.coalesce(1))
    with configured(
        spark,
        {
            "spark.sql.shuffle.partitions": "5",
            "spark.sql.codegen.wholeStage": "true",
            "spark.sql.codegen.factoryMode": "FALLBACK",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
        },
    ):
        jumbled = results(job, frame.repartition(7).sortWithinPartitions(F.xxhash64("time")))
    for name, table in expected.items():
        assert_df_equality(jumbled[name], table)
