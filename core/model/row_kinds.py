"""What a row of `visits` is: a visit, a scan or a GPS fix."""

from collections.abc import Collection

from habitus.model.errors import HabitusError, unknown

ROW_KINDS = ("visits", "scans", "fixes")
# The key under which a lake remembers the kind of its rows.
REMEMBERED_KIND = "rows"
# The column that `lake.table("visits")` adds, so that API functions can tell the kind of its rows.
ROW_KIND = "row_kind"
# Rows with only coordinates look like a GPS track if there are at least TRACK_ROWS of them, and
# most rows fall in hours in which their user has at least TRACK_ROWS_AN_HOUR such rows.
TRACK_ROWS, TRACK_ROWS_AN_HOUR = 100, 6


def settled_kind(stated: str | None, carried: Collection[str | None]) -> str | None:
    """The kind of the rows: `stated` by the caller, or else `carried` in the column `row_kind`.

    Returns None if neither gives a kind. Mixed or unknown kinds are an error.
    """
    kinds = {stated} if stated else {kind for kind in carried if kind}
    if len(kinds) > 1:
        raise HabitusError(f"The rows are {' and '.join(sorted(kinds))}; analyse each kind alone.")
    if (kind := min(kinds, default=None)) not in (None, *ROW_KINDS):
        raise unknown("kind of rows", str(kind), ROW_KINDS)
    return kind


def refuse_a_track(unplaced: int, crowded: int, rows: int, option: str) -> None:
    """Raise an error if rows whose kind was not stated look like GPS fixes.

    Of all `rows`, `unplaced` have only coordinates, and `crowded` of those fall in an hour in which
    their user has at least TRACK_ROWS_AN_HOUR. `option` is a format string that shows the user how
    to state the kind, such as `--rows {}`.
    """
    if unplaced >= TRACK_ROWS and 2 * crowded > rows:
        raise HabitusError(
            "These rows look like GPS fixes: they have no place, and most come minutes apart. Give "
            f"{option.format('fixes')} to find the stays in them, or {option.format('visits')} if "
            "each is a visit."
        )
