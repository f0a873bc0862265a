import gzip
from datetime import timedelta

import pytest
from pyspark.sql import functions as F

from habitus.engine.choice import engine_of
from habitus.ingest.options import make_options
from habitus.ingest.records.prepare import prepare
from habitus.pipeline.context import Context


@pytest.fixture
def write(tmp_path):
    def write(content, name="rows.csv"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


class Rows(list):
    def __getitem__(self, key):
        """A name gives that column."""
        return [row[key] for row in self] if isinstance(key, str) else super().__getitem__(key)


@pytest.fixture
def read(spark, write):
    """The records of a text, a path or a DataFrame, before any is written; `local` is its clock."""

    def read(source, kind="visits", *, in_order=True, **options):
        source = write(source) if isinstance(source, str | bytes) else source
        source = source if hasattr(source, "sparkSession") else [str(source)]
        with Context() as context:
            arguments = engine_of(spark), kind, source, make_options(kind, **options), context
            records = prepare(*arguments, in_order=in_order).rows
            table = records.withColumn("raw", F.to_json("raw")).toArrow()
        table = table.sort_by([("is_exit", "ascending"), ("position", "ascending")])
        rows = Rows(table.to_pylist())
        for row in rows:
            clock = None if row["reason"] else row["time"] + timedelta(seconds=row["utc_offset_s"])
            row["local"] = clock and clock.replace(tzinfo=None).isoformat(" ").removesuffix(":00")
        rows.notes = context.private_notes + context.notes
        return rows

    return read
