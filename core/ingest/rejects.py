"""The rows that an ingest adds to `rejects`."""

from collections.abc import Callable

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.delta.store import APPEND
from habitus.engine.frames import conform, each_batch, empty_frame
from habitus.ingest.records.prepare import Prepared
from habitus.ingest.tally import Tally
from habitus.lake.forgotten import Forgotten, searched
from habitus.lake.lake import Lake
from habitus.lake.staging import Change
from habitus.model.inputs import REJECTS
from habitus.model.schema import Table
from habitus.pipeline.context import Context


def new_rejects(
    lake: Lake,
    table: Table,
    unfit: DataFrame | None,
    prepared: Prepared,
    tally: Tally,
    context: Context,
) -> Change | None:
    """The `unfit` records that the lake does not hold yet from the same file."""
    exists = lake.has(REJECTS.name)
    if unfit is None:
        return None if exists else Change(empty_frame(lake.spark, REJECTS))
    rows = unfit.withColumn("kind", F.lit(table.name)).select(*REJECTS.names)
    rows = each_batch(rows, _with_paths, REJECTS.ddl(), prepared.read.path_of)
    if (forgotten := Forgotten.of(lake)).digests:
        # A row that did not split or has no user may be a forgotten person's, as may a file's name.
        near_them = F.col("in_source") | F.lit(tally.left_out > 0)
        safe = (F.size("named") == 0) & ~(F.col("unowned") & near_them)
        rows = searched(rows, forgotten.people).withColumns(
            {
                "raw": F.when(safe, F.col("raw")),
                "source": F.when(safe & ~F.col("in_source"), F.col("source")),
            }
        )
    rows = conform(rows, REJECTS)
    if not exists:
        return Change(rows)
    rows = context.cache(rows.exceptAll(lake.read(REJECTS.name)))
    return None if rows.isEmpty() else Change(conform(rows, REJECTS), APPEND)


def _with_paths(rejects: pa.RecordBatch, path_of: Callable[[str], str]) -> pa.RecordBatch:
    sources = rejects["source"].dictionary_encode()
    paths = pa.array(map(path_of, sources.dictionary.to_pylist()), pa.string())
    return rejects.set_column(REJECTS.names.index("source"), "source", paths.take(sources.indices))
