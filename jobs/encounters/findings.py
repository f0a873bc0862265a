"""What the encounters job found, in words."""

from collections.abc import Iterator

from habitus.jobs.encounters.chance import PERIODIC, REGULAR
from habitus.jobs.shared.sentences import share_of_them, tested, with_interval
from habitus.model.findings import Evidence, Finding
from habitus.model.wording import counted, percent
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    def periodic(found: Evidence) -> str:
        periods = tables["pec_periods"].collect()
        if not (marked := sum(row.pecs_beyond_chance for row in periods)):
            return "no group does so for longer than its number of meetings explains"
        top = max(
            periods, key=lambda row: (row.pecs_beyond_chance, -row.period, row.snapshot_hours)
        )
        hours = top.period * top.snapshot_hours
        interval = counted(hours, "hour") if hours % 24 else counted(hours // 24, "day")
        return (
            f"{share_of_them(found)} are in a group that does so beyond chance "
            f"({counted(marked, 'group')}, which may overlap), and the commonest interval is "
            f"{interval}"
        )

    yield tested(
        PERIODIC,
        context,
        claim="groups meet at a fixed interval",
        figures=periodic,
        needs="who meet others",
    )
    yield tested(
        REGULAR,
        context,
        claim="groups meet at the same time each week",
        figures=lambda found: (
            f"{with_interval(found, percent)} of the pairs who meet every week keep to a time, "
            f"against {percent(found.chance)} for random times with the same daily cycle"
        ),
        needs="who meet someone in every week of a period",
    )
