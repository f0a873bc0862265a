"""What the motifs job found, in words."""

from collections.abc import Iterator
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.jobs.motifs.chance import BEYOND_STEPS
from habitus.jobs.shared.sentences import descriptive, tested, with_interval
from habitus.model.findings import Evidence, Finding
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import counted, percent
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    is_above = context.is_above_chance(BEYOND_STEPS)
    notable = F.col("beyond_chance") | (F.col("motif_id") == 1)
    motifs = tables["motifs"].where(notable).orderBy("motif_id").toArrow().to_pandas()
    for top in motifs.head(1).itertuples():
        days = tables["motif_topologies"].agg(F.max("eligible_days")).collect()[0][0]
        meaning = _mostly(tables["activity_key"], *top.activities[:2])
        text = (
            f"The commonest move between activities is {top.motif}{meaning}, on "
            f"{percent(top.days / days)} of the {days:,} person-days with a change of activity."
        )
        yield descriptive("motifs.commonest", text, top.users, top.days / days)

    def figures(found: Evidence) -> str:
        if not found.subject:
            return "no pattern of two moves or more is common enough to be a motif"
        if not is_above:
            return "no common pattern stands out, once the number of patterns is allowed for"
        return (
            f"{counted(motifs['beyond_chance'].sum(), 'pattern stands', 'patterns stand')} out, "
            f"and the chief one, {found.subject}, is on {with_interval(found, percent)} of their "
            f"days, against {percent(found.chance)} by chance"
        )

    finding = tested(
        BEYOND_STEPS,
        context,
        claim="people have daily routines of several moves, beyond what single moves explain",
        figures=figures,
        needs="with days of several activities that recur",
    )
    if is_above:  # The sentence names a motif, so it counts only the people who have that motif.
        named = motifs[motifs["motif"] == context.evidence[BEYOND_STEPS].subject]
        finding = replace(finding, people=min(finding.people, int(named["users"].min())))
    yield finding


def _mostly(key: DataFrame, origin: str, destination: str) -> str:
    """A parenthesis that gives each activity's commonest category, or "" if either has none."""
    rows = sorted(key.collect(), key=lambda row: (row.share, row.category))
    commonest = {row.activity: row.category for row in rows if row.users >= MIN_PEOPLE}
    if origin not in commonest or destination not in commonest:
        return ""
    return f" (such as from “{commonest[origin]}” to “{commonest[destination]}”)"
