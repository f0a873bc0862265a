"""Settles, for all the rows at once, the choices about their times that no single row can."""

from dataclasses import dataclass

from habitus.ingest.options import Options
from habitus.ingest.read.census import Census
from habitus.model.errors import HabitusError
from habitus.udfs.ingest.signs import Sign


@dataclass(frozen=True)
class Evidence:
    """What all the rows together show."""

    is_day_first: bool
    # The sources in which +00:00 stands among other offsets, and so is a local clock as well.
    local_sources: list[int]
    needs_coordinates: bool
    # Whether reading has given each time its instant and its local offset already.
    is_settled: bool


def gather(census: Census, options: Options, *, is_located: bool) -> Evidence:
    """The evidence, or an error where it is against the options or leaves a choice open."""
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
            f"The times of {census.sources[min(nowhere)].path} are in UTC, and nothing says where; "
            "give --timezone, such as Europe/London, or UTC if that is the local clock."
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
    month_first, day_first = map(census.count, (Sign.ONLY_MONTH_FIRST, Sign.ONLY_DAY_FIRST))
    if month_first and day_first:
        raise HabitusError(
            f"{_when(census, Sign.ONLY_MONTH_FIRST)} has the month first but "
            f"{_when(census, Sign.ONLY_DAY_FIRST)} the day; give --time-format, and ingest files "
            "that differ apart."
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
