"""The checks that in-memory tables and Spark DataFrames share."""

from collections.abc import Iterable

from habitus.model.errors import unknown

NEEDS_ZONE = (
    "The times are instants, and nothing says what the local clock was; pass timezone=, or add a "
    "column utc_offset_s."
)


def require_columns(wanted: Iterable[str], present: Iterable[object]) -> None:
    names = [str(name) for name in present]
    for name in wanted:
        if str(name) not in names:
            raise unknown("column", str(name), names)
