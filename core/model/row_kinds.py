"""What a row of `visits` is: a visit, a scan or a GPS fix."""

from collections.abc import Collection

from habitus.model.errors import HabitusError, unknown

ROW_KINDS = ("visits", "scans", "fixes")
# The column in which the kind travels with `lake.table("visits")`.
ROW_KIND = "row_kind"
# Rows with only coordinates are a track if there are so many, and most share their user's hour
# with at least so many in all.
TRACK_ROWS, TRACK_ROWS_AN_HOUR = 100, 6


def settled_kind(stated: str | None, carried: Collection[str | None]) -> str | None:
    """The kind that a caller states, or else the one in the rows' column; None if neither does."""
    kinds = {stated} if stated else {kind for kind in carried if kind}
    if len(kinds) > 1:
        raise HabitusError(f"The rows are {' and '.join(sorted(kinds))}; analyse each kind alone.")
    if (kind := min(kinds, default=None)) not in (None, *ROW_KINDS):
        raise unknown("kind of rows", str(kind), ROW_KINDS)
    return kind


def refuse_a_track(unplaced: int, crowded: int, rows: int, option: str) -> None:
    """`crowded` of the `unplaced` rows are in busy hours. `option` is as in `--rows {}`."""
    if unplaced >= TRACK_ROWS and 2 * crowded > rows:
        raise HabitusError(
            "These rows look like GPS fixes: they have no place, and most come minutes apart. Give "
            f"{option.format('fixes')} to find the stays in them, or {option.format('visits')} if "
            "each is a visit."
        )
