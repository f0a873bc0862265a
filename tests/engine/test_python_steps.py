"""How rows reach a Python step in parts, and how its results reach Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from habitus.engine.frames import conform, each_batch
from habitus.engine.parquet import write_with_pyarrow
from habitus.engine.sizing import PARTITIONS, configured
from habitus.model.schema import NOBODY, Column, Table
from habitus.pipeline.context import Context
from support import rows

pytestmark = pytest.mark.spark

COLUMNS = {
    "number": Column("number", "bigint", "A number"),
    "texts": Column("texts", "array<string>", "The number as text"),
    "time": Column("time", "timestamp", "So many microseconds after 1970"),
    "as double": Column("number", "double", "The number, as another type"),
}


def table_of(*names):
    return Table("made", "Made up", tuple(COLUMNS[name] for name in names), ("number",), NOBODY)


def test_rows_in_parts_keep_each_key_whole_however_often_they_are_written_out(spark, monkeypatch):
    def keys_of(batches):
        ids = [batch["id"].to_numpy() for batch in batches]
        if ids:
            yield pa.record_batch(
                {"keys": [np.unique(np.concatenate(ids) % 50)], "rows": [sum(map(len, ids))]}
            )

    monkeypatch.setattr("habitus.engine.parts._BYTES_AT_ONCE", 10_000)
    with Context() as context, configured(spark, {PARTITIONS: "7"}):
        parts = context.by_key(spark.range(20_000).selectExpr("id", "id % 50 AS key"), "key")
    found = rows(parts.each(keys_of, "keys array<bigint>, rows bigint"))
    assert len(found) == 7
    assert sorted(key for keys, _ in found for key in keys) == list(range(50))
    assert sum(count for _, count in found) == 20_000


@pytest.mark.parametrize(
    "wanted", [("number", "texts", "time"), ("number", "texts"), ("time", "number"), ("as double",)]
)
def test_a_steps_results_are_written_as_the_engine_would_give_them(spark, tmp_path, wanted):
    def step(batch):
        texts = pa.array([[str(number), None] for number in batch["id"].to_pylist()])
        time = batch["id"].cast(pa.timestamp("us", "UTC"))
        return pa.record_batch({"number": batch["id"], "texts": texts, "time": time})

    made = each_batch(spark.range(10), step, table_of("number", "texts", "time").ddl())
    conformed = conform(made, table_of(*wanted))
    write_with_pyarrow(conformed, tmp_path)
    assert pq.read_table(tmp_path).sort_by("number").equals(conformed.toArrow().sort_by("number"))


def test_a_cached_step_does_not_run_again_to_be_written(spark, tmp_path):
    def step(batch):
        return pa.record_batch({"number": np.random.default_rng().integers(2**60, size=len(batch))})

    table = table_of("number")
    with Context() as context:
        cached = context.cache(each_batch(spark.range(10), step, table.ddl()))
        first = {number for (number,) in rows(cached)}
        write_with_pyarrow(conform(cached, table), tmp_path)
    assert set(pq.read_table(tmp_path)["number"].to_pylist()) == first
