"""Decides what no single row can show: whether the day comes first, and where zones come from."""

from dataclasses import dataclass

from habitus.ingest.options import Options
from habitus.ingest.read.census import Census
from habitus.model.errors import HabitusError
from habitus.udfs.ingest.signs import Sign


@dataclass(frozen=True)
class Evidence:
    """How to read an input's times, as decided from all its rows together."""

    is_day_first: bool
    # The sources that have +00:00 among other offsets. There it is a local offset, as in a London
    # winter, and does not just mean UTC.
    local_sources: list[int]
    # Whether time zones have to be looked up from the coordinates.
    needs_coordinates: bool
    # Whether reading has given each time its instant and its local offset already.
    is_settled: bool


def gather(census: Census, options: Options, *, is_located: bool) -> Evidence:
    """The evidence from the census. Raises if the times are inconsistent or ambiguous.

    `is_located` says whether any record, or the file of places, has coordinates.
    """
    _require_one_order(census)
    if census.count(Sign.DATE_ONLY) and not census.count(Sign.DATE_TIME):
        raise HabitusError(
            f"Times such as {_when(census, Sign.DATE_ONLY)} have no time of day; give --map "
            "time=COLUMN, or accept midnight with a --time-format such as %Y-%m-%d."
        )
    if census.count(Sign.IMPOSSIBLE_OFFSET):
        raise HabitusError(
            f"The offset {census.example(Sign.IMPOSSIBLE_OFFSET, 'offset')} cannot be in minutes; "
            "state the unit, as in --unit offset=hours."
        )
    if census.count(both := Sign.ZONELESS | Sign.HAS_OFFSET) and not options.clock:
        raise HabitusError(
            f"Times such as {_when(census, both)} have no zone, and there is an offset column; "
            "say what they are with --clock utc or --clock local."
        )
    in_utc = census.sources_with(Sign.IN_UTC, unless=Sign.HAS_OFFSET)
    zoneless = census.sources_with(Sign.ZONELESS, unless=Sign.HAS_OFFSET)
    local = census.sources_with(Sign.NOT_IN_UTC)
    nowhere = (in_utc - local) | (zoneless if options.clock == "utc" else set())
    if not (options.timezone or is_located) and (
        nowhere := nowhere - census.sources_with(Sign.HAS_OFFSET)
    ):
        raise HabitusError(
            f"The times of {census.sources[min(nowhere)].path} are in UTC, and the local time zone "
            "is unknown; give --timezone, such as Europe/London, or UTC if that is the local clock."
        )
    return Evidence(
        bool(census.count(Sign.ONLY_DAY_FIRST)),
        sorted(in_utc & local),
        is_located and not options.timezone and bool(in_utc or zoneless),
        not census.count(Sign.UNSETTLED),
    )


def _when(census: Census, sign: Sign) -> str:
    return census.example(sign, "date", "time")


def _require_one_order(census: Census) -> None:
    """Raise unless the dates show a single order of day, month and year."""
    month_first, day_first = map(census.count, (Sign.ONLY_MONTH_FIRST, Sign.ONLY_DAY_FIRST))
    if month_first and day_first:
        raise HabitusError(
            f"{_when(census, Sign.ONLY_MONTH_FIRST)} has the month first but "
            f"{_when(census, Sign.ONLY_DAY_FIRST)} the day; give --time-format, and ingest files "
            "with different formats separately."
        )
    if census.count(Sign.EITHER_FIRST) and not (month_first or day_first):
        year = (
            "%y" if census.count(Sign.YEAR_MAY_LEAD) + census.count(Sign.YEAR_CANNOT_LEAD) else "%Y"
        )
        raise HabitusError(
            f"In {_when(census, Sign.EITHER_FIRST)} either the day or the month may come first; "
            f"say which with --time-format, such as '%d/%m/{year} %H:%M'."
        )
    if census.count(Sign.YEAR_MAY_LEAD) and not census.count(Sign.YEAR_CANNOT_LEAD):
        raise HabitusError(
            f"In {_when(census, Sign.YEAR_MAY_LEAD)} the year may come first or last; say which "
            "with --time-format, such as '%d/%m/%y %H:%M'."
        )
