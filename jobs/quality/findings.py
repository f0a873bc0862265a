"""The quality job's findings: outages and flagged users first, then what the data covers.

`whole` is one input's row of `quality_summary`.
"""

from collections.abc import Iterator
from datetime import timedelta

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from habitus.jobs.quality.outages import NOTABLE_ROWS
from habitus.jobs.quality.spec import QualitySettings
from habitus.jobs.quality.tables import FLAGS, PLURALS
from habitus.jobs.shared.sentences import descriptive
from habitus.model.findings import Finding
from habitus.model.inputs import EVENTS, VISITS
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import counted, people, percent
from habitus.pipeline.context import Context, Frames

_LISTED = 5
# The default `min_visits` of predictability and profiles: the visits that a user needs there.
_SCORED_VISITS = 20


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    inputs = sorted(tables["quality_summary"].collect(), key=lambda row: [*EVENTS].index(row.input))
    outages = tables["outages"].collect()
    for whole in inputs:
        least = max(NOTABLE_ROWS, whole.rows / _days(whole) / 10)
        notable = [row for row in outages if row.input == whole.input and row.missing_rows >= least]
        yield from _outages(whole, notable, context)
    yield from _flags(tables["user_quality"], context)
    yield from map(_coverage, inputs)


def _days(whole: Row) -> int:
    return int((whole.last_day - whole.first_day).days + 1)


def _name(finding: str, whole: Row) -> str:
    """The finding's full name, which ends with the input's name unless the input is `visits`."""
    return (
        f"quality.{finding}" if whole.input == VISITS.name else f"quality.{finding}_{whole.input}"
    )


def _outages(whole: Row, outages: list[Row], context: Context) -> Iterator[Finding]:
    """The finding that lists an input's outages. It also notes the longest stretch without one."""
    if not outages:
        return
    longest = sorted(outages, key=lambda row: (-row.days, row.first_day))[:_LISTED]
    listed = ", ".join(
        f"{row.first_day}" + f" to {row.last_day}" * (row.days > 1)
        for row in sorted(longest, key=lambda row: row.first_day)
    )
    days, which = sum(row.days for row in outages), "the longest are " * (len(outages) > _LISTED)
    text = (
        f"The {PLURALS[whole.input]} have {counted(len(outages), 'outage')} of "
        f"{counted(days, 'day')} in all, with far fewer rows than usual or none: {which}{listed}."
    )
    yield descriptive(_name("outages", whole), text, whole.users, days)
    one = timedelta(1)
    starts = sorted([whole.first_day, *(row.last_day + one for row in outages)])
    ends = sorted([whole.last_day, *(row.first_day - one for row in outages)])
    since, until = max(zip(starts, ends, strict=True), key=lambda span: span[1] - span[0])
    context.notes.append(
        f"The longest stretch of {whole.input} with no outage: --since {since} --until {until}"
    )


def _flags(users: DataFrame, context: Context) -> Iterator[Finding]:
    """A finding for each flag that any user has. It also notes how to leave those users out."""
    settings, names = context.settings[QualitySettings], [flag.name for flag in FLAGS]
    is_scored = F.col("rows") >= _SCORED_VISITS
    tests = {"all": F.lit(True), "any": F.size("flags") > 0} | {name: F.col(name) for name in names}
    counts = users.agg(
        *(F.count_if(test).alias(name) for name, test in tests.items()),
        *(F.count_if(test & is_scored).alias(f"scored_{name}") for name, test in tests.items()),
    ).collect()[0]
    meanings = {
        "short_stay": f"Seen over {settings.short_stay_days} days or fewer, as visitors are",
        "bursts": f"With visits that mostly come in bursts, within {settings.burst_seconds:g} "
        "seconds of one at another place",
        "impossible_speed": f"With many moves faster than {settings.impossible_speed_kmh:,g} km/h",
        "too_active": f"With over {settings.too_active_ratio:g} times the median person's visits a "
        "day, as a bot, a staff card or a placeholder id has",
    }
    raised = [name for name in names if counts[name]]
    for name in raised:
        share, scored = counts[name] / counts["all"], counts[f"scored_{name}"]
        text = f"{meanings[name]}: {people(counts[name])}, or {percent(share)}"
        if scored >= MIN_PEOPLE and counts["scored_all"] < counts["all"]:
            among = percent(scored / counts["scored_all"])
            text += f", and {among} of those with {_SCORED_VISITS} rows or more"
        yield descriptive(f"quality.{name}", f"{text}.", counts[name], share)
    if 0 < counts["any"] < counts["all"]:
        where = " AND ".join(f"NOT {name}" for name in raised)
        context.notes.append(
            f'To leave out the {counted(counts["any"], "flagged user")}: --where "{where}"'
        )


def _coverage(whole: Row) -> Finding:
    empty = f", of which {counted(whole.empty_days, 'has', 'have')} no row" * bool(whole.empty_days)
    text = (
        f"The {PLURALS[whole.input]} span {counted(_days(whole), 'day')}{empty}, and the median "
        f"person is seen on {whole.median_active_days:,g} of them"
    )
    if whole.input == VISITS.name:
        shares = whole.coordinates_share, whole.end_share, whole.activity_share
        located, ended, typed = ({0: "none", 1: "all"}.get(s) or percent(s) for s in shares)
        text += (
            f". Of the rows, {located} have coordinates, {typed} have an activity, and {ended} "
            "have an end time"
        )
    return descriptive(_name("coverage", whole), f"{text}.", whole.users, whole.median_active_days)
