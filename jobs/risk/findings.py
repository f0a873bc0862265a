"""What the risk job found, in words."""

from collections.abc import Iterator

from habitus.jobs.shared.sentences import descriptive, fewest
from habitus.jobs.shared.statistics import Estimate
from habitus.model.findings import Finding
from habitus.model.wording import counted, percent
from habitus.pipeline.context import Context, Frames

_USUAL_POINTS = 4


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    rows = tables["unicity"].where(f"hours = 1 AND points <= {_USUAL_POINTS}").collect()
    if not (row := max(rows, key=lambda row: row.points, default=None)):
        return
    lead = counted(row.points, "known visit singles", "known visits single")
    text = (
        f"{lead} out {percent(row.unique_share)} of people, so pseudonyms alone do not make this "
        "anonymous."
        if row.unique_share
        else f"{lead} out none of the people who were tried, though more visits might."
    )
    behind = fewest(row.users, row.unique_share * row.users)
    yield descriptive("risk.unicity", text, behind, Estimate(row.unique_share, row.low, row.high))
    context.notes.append(
        "A known visit is a place and an hour, and the share is of the people who have that many."
    )
