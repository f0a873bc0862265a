"""What the rows of a user's table are, as the caller or the table itself says."""

from typing import Any

from habitus.api import memory
from habitus.model.row_kinds import ROW_KIND, settled_kind


def kind_of(table: Any, stated: str | None) -> str | None:
    """One of `visits`, `scans` and `fixes`; or None if nothing says."""
    if stated or ROW_KIND not in memory.column_names(table):
        return settled_kind(stated, [])
    if memory.library_of(table) == "pyspark":
        return settled_kind(None, [kind for (kind,) in table.select(ROW_KIND).distinct().take(5)])
    return settled_kind(
        None, memory.to_arrow(table, {"kind": ROW_KIND})["kind"].unique().to_pylist()
    )
