"""What the usage tables show, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.model.wording import counted
from habitus.pipeline.context import Frames

_LISTED = 9


def findings(tables: Frames) -> Iterator[str]:
    largest = {
        (row.view, row.cohort): row
        for row in tables["usage_groups"].where(F.col("community") == 0).collect()
    }
    mined = sorted(
        tables["usage_summary"].collect(), key=lambda row: (-row.users, row.cohort, row.view)
    )
    for row in mined[:_LISTED]:
        sampled = (
            f" (Louvain ran on a sample of {row.sampled_users:,})"
            if row.sampled_users < row.users
            else ""
        )
        first = largest[row.view, row.cohort]
        verdict = (
            f"The largest ({first.share:.0%}): {first.description}."
            if row.structured
            else "That is no more structure than its null."
        )
        yield (
            f"{row.view}, cohort {row.cohort}: {row.users:,} users{sampled} in "
            f"{counted(row.communities, 'community', 'communities')}, with modularity "
            f"{row.modularity:.3f} against {row.modularity_null:.3f} by chance. {verdict}"
        )
    if mined[_LISTED:]:
        yield f"{len(mined) - _LISTED:,} more are in usage_summary."
