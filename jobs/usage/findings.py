"""What the usage job found, in words."""

from collections.abc import Iterator

from habitus.jobs.shared.sentences import tested, with_interval
from habitus.jobs.usage.chance import COMMUNITIES
from habitus.jobs.usage.spec import UsageSettings
from habitus.jobs.usage.wording import VIEW_WORDS
from habitus.model.findings import Evidence, Finding
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    def figures(found: Evidence) -> str:
        mined = tables["usage_summary"].collect()
        [own] = [row for row in mined if f"{row.view} {row.cohort}" == found.subject]
        cohort = "" if own.cohort == "all" else f"those of the cohort {own.cohort}, "
        structured = sum(row.structured for row in mined)
        others = f"; {structured:,} of the {len(mined):,} views and cohorts have groups"
        return (
            f"{cohort}sorted by {VIEW_WORDS[own.view]} into {counted(own.communities, 'group')}, "
            f"the groups' distinctness (modularity) is {with_interval(found, '{:z.3f}'.format)}, "
            f"against {found.chance:z.3f} with their records dealt at random"
            f"{others * (len(mined) > 1)}"
        )

    yield tested(
        COMMUNITIES,
        context,
        claim="people fall into groups by what they use",
        figures=figures,
        needs=(
            "of one cohort with more than "
            f"{context.settings[UsageSettings].min_records_per_day:g} records a day"
        ),
    )
