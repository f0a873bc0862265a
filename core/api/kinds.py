"""Finds whether the rows of the caller's table are visits, scans or GPS fixes."""

from typing import Any

from habitus.api import memory
from habitus.model.row_kinds import ROW_KIND, settled_kind


def kind_of(table: Any, stated: str | None) -> str | None:
    """`visits`, `scans` or `fixes`, as `stated` or else from the column `row_kind`; or None."""
    if stated or ROW_KIND not in memory.column_names(table):
        return settled_kind(stated, [])
    if memory.library_of(table) == "pyspark":
        return settled_kind(None, [kind for (kind,) in table.select(ROW_KIND).distinct().take(5)])
    return settled_kind(
        None, memory.to_arrow(table, {"kind": ROW_KIND})["kind"].unique().to_pylist()
    )
