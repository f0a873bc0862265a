"""The rows that an ingest adds to `rejects`."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.delta.store import APPEND
from habitus.engine.frames import conform, empty_frame
from habitus.ingest.tally import Tally
from habitus.lake.forgotten import Forgotten, searched
from habitus.lake.lake import Lake
from habitus.lake.staging import Change
from habitus.model.inputs import REJECTS
from habitus.model.reasons import FORGOTTEN
from habitus.model.schema import Table
from habitus.pipeline.context import Context


def new_rejects(
    lake: Lake,
    table: Table,
    unfit: DataFrame | None,
    tally: Tally,
    context: Context,
) -> Change | None:
    """The change that adds to `rejects` the `unfit` records that it lacks; None if there are none.

    The table is created, even empty, if it does not exist. A record's text and path are blanked
    where they may belong to a forgotten person.
    """
    exists = lake.has(REJECTS.name)
    if unfit is None:
        return None if exists else Change(empty_frame(lake.spark, REJECTS))
    rows = unfit.withColumn("kind", F.lit(table.name)).select(*REJECTS.names)
    if (forgotten := Forgotten.of(lake)).digests:
        # A row that did not split or has no user may be a forgotten person's, as may a file's name.
        near_them = F.col("in_source") | F.lit(FORGOTTEN in tally.left_out)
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
