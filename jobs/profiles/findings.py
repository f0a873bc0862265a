"""What the profile tables show, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.model.wording import counted
from habitus.pipeline.context import Frames


def findings(tables: Frames) -> Iterator[str]:
    measured = tables["profile_features"].count()
    groups = sorted(tables["profile_groups"].collect(), key=lambda row: (-row.users, row.profile))
    if not groups:
        yield f"{counted(measured, 'user has', 'users have')} features."
        return
    profiled = sum(row.users for row in groups)
    listed = ", ".join(f"{row.profile} {row.share:.0%}" for row in groups)
    consistency = sum(row.consistency * row.share for row in groups)
    yield f"{profiled:,} users have a profile: {listed}."
    yield (
        f"On average {consistency:.0%} of the runs agree on it. Left out as outliers, or for lack "
        f"of a feature: {counted(measured - profiled, 'user')}."
    )
    compared, moved = (
        tables["profile_moves"].agg(F.count("moved"), F.count_if("moved")).collect()[0]
    )
    if compared:
        yield f"{moved:,} of the {compared:,} users who had a profile before have moved to another."
