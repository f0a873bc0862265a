"""Tests whether the communities are more distinct than with the records shuffled among users."""

import pandas as pd

from habitus.jobs.shared.statistics import around, p_of_difference
from habitus.model.findings import Evidence, Verdict
from habitus.pipeline.context import Context

COMMUNITIES = "usage.communities"
# Modularity is clearly above its null when it is a fifth higher, and higher by this much.
_CLEAR_RATIO, _CLEAR_MARGIN = 1.2, 0.005


def with_verdicts(mined: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Add the column `structured`: whether a cohort's modularity in a view is above chance.

    The finding's evidence is that of the largest structured cohort, or else of the largest.
    """
    mined = mined.sort_values(["users", "cohort", "view"], ascending=[False, True, False])
    tests = [
        Evidence(
            *around(row.modularity, row.modularity_error, row.sampled_users),
            chance=row.modularity_null,
            people=row.sampled_users,
            p_value=min(len(mined) * _p_value(row), 1),
            matters=row.modularity > row.modularity_null * _CLEAR_RATIO + _CLEAR_MARGIN,
            sampled=row.sampled_users < row.users,
            subject=f"{row.view} {row.cohort}",
        )
        for row in mined.itertuples()
    ]
    structured = [test.verdict == Verdict.ABOVE_CHANCE for test in tests]
    context.evidence[COMMUNITIES] = tests[structured.index(True) if any(structured) else 0]
    return mined.assign(structured=structured)


def _p_value(row: pd.Series) -> float:
    gain = row.modularity - row.modularity_null
    return p_of_difference(gain, row.modularity_error, row.null_error)
