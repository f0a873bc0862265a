"""The `findings` table, which all jobs share. A job's run replaces that job's rows."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from habitus.lake.lake import Lake
from habitus.model.findings import FINDINGS, Finding
from habitus.model.selection import in_slice, slice_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_MAX_ROWS = 10_000
_NUMBERS = [column.name for column in FINDINGS.columns if column.type == "double"]


def stored_findings(lake: Lake, scope: str | None) -> list[Finding]:
    """The findings of the slice `scope`, or for None of the lake itself, in their stored order.

    The list is empty if the table is missing, has lost files, or was edited by another program.
    """
    name = in_slice(scope, FINDINGS.name)
    if not lake.has(name) or lake.changed_from_outside(name) is not None:
        return []
    if not lake.store.is_whole(name):
        return []
    rows = lake.first_rows(name, _MAX_ROWS).select([field.name for field in fields(Finding)])
    return [Finding(**row) for row in rows.to_pylist()]


def findings_of(lake: Lake, job: str) -> list[Finding]:
    """The stored findings of one job, named as in `motifs` or `students.motifs`."""
    scope, own = slice_of(job)
    return [finding for finding in stored_findings(lake, scope) if finding.job == own]


def replacing_findings(
    lake: Lake, scope: str | None, jobs: Collection[str], new: Sequence[Finding]
) -> DataFrame:
    """A slice's whole `findings` table, with the rows of `jobs` replaced by `new`."""
    kept = [each for each in stored_findings(lake, scope) if in_slice(scope, each.job) not in jobs]
    order = list(lake.catalog.jobs)
    return as_frame(lake.spark, sorted([*kept, *new], key=lambda each: order.index(each.job)))


def as_frame(spark: SparkSession, findings: Sequence[Finding]) -> DataFrame:
    """Findings as a DataFrame with the columns of `findings`, numbered in the given order."""
    import pandas as pd

    from habitus.engine.frames import conform, local_frame

    rows = [
        asdict(finding) | {"job": finding.job, "position": position}
        for position, finding in enumerate(findings, 1)
    ]
    table = pd.DataFrame(rows, columns=FINDINGS.names).astype(dict.fromkeys(_NUMBERS, float))
    return conform(local_frame(spark, table, FINDINGS), FINDINGS)
