"""Single commits to Delta tables, each marked with the run that made it."""

import re
from typing import NamedTuple

from delta.tables import DeltaTable
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from habitus.errors import BusyLakeError
from habitus.paths import has_delta_log

_MARK = "habitus run "
_RECENT_COMMITS = 50
_CONFLICT = re.compile(r"DELTA_(CONCURRENT_|METADATA_CHANGED|PROTOCOL_CHANGED)")


class Commit(NamedTuple):
    version: int
    rows: int
    run_id: str | None


def recent_commits(spark: SparkSession, path: str, count: int = _RECENT_COMMITS) -> list[Commit]:
    """The last commits of a Delta table, newest first. Another program's have no run id."""
    history = DeltaTable.forPath(spark, path).history(count)
    return [
        Commit(
            version,
            int((metrics or {}).get("numOutputRows", 0)),
            mark.removeprefix(_MARK) if mark and mark.startswith(_MARK) else None,
        )
        for version, metrics, mark in history.select(
            "version", "operationMetrics", "userMetadata"
        ).collect()
    ]


def is_table(spark: SparkSession, path: str) -> bool:
    return has_delta_log(spark, path) and DeltaTable.isDeltaTable(spark, path)


def save(rows: DataFrame, path: str, mode: str, run_id: str, **options: str | int) -> None:
    """Write `rows` in one commit."""
    try:
        rows.write.save(path, "delta", mode, None, userMetadata=_MARK + run_id, **options)
    except (PySparkException, Py4JJavaError) as error:
        if _CONFLICT.search(str(error)):
            raise BusyLakeError(path) from None
        raise


def commit(rows: DataFrame, path: str, mode: str, run_id: str, **options: str | int) -> Commit:
    """`save`, and the commit that it made."""
    save(rows, path, mode, run_id, **options)
    for made in recent_commits(rows.sparkSession, path):
        if made.run_id == run_id:
            return made
    raise BusyLakeError(path)


def only_after(version: int | None) -> dict[str, str | int]:
    """Options under which a commit is made only if no other was made like this since `version`.

    Delta skips a write whose transaction number has been used, and fails the later of two at once.
    """
    return {"txnAppId": "habitus", "txnVersion": 0 if version is None else version + 1}
