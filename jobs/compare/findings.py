"""The findings of a comparison: whether the groups differ, and the largest differences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from habitus.jobs.compare.sides import sides_of
from habitus.jobs.shared.sentences import stated
from habitus.model.findings import Finding, Verdict
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import amount, counted, people, points
from habitus.pipeline.context import Context, Frames

_DIFFERENCES = "compare.differences"
_LISTED = 6


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    table = tables["comparison"].toArrow().to_pandas()
    tested = table[table["verdict"].isin([Verdict.ABOVE_CHANCE, Verdict.LIKE_CHANCE])]
    if tested.empty:
        text = (
            f"Too little data to compare: that needs {MIN_PEOPLE} people in each of two groups, or "
            "on both sides."
        )
        yield Finding(_DIFFERENCES, text, Verdict.TOO_LITTLE_DATA.value, 0)
        return
    real = tested[tested["verdict"] == Verdict.ABOVE_CHANCE]
    yield _overall(table, tested, real)
    # The measures of one family say much the same, so only its largest difference is reported.
    largest = real.assign(size=real["effect"].abs()).sort_values(
        ["size", "measure", "group"], ascending=[False, True, True]
    )
    for rank, row in enumerate(largest.drop_duplicates("family")[:_LISTED].itertuples(), 1):
        reference = table[(table["measure"] == row.measure) & (table["group"] == row.reference)]
        yield _difference(f"compare.difference_{rank}", row, next(reference.itertuples()))


def _overall(table: pd.DataFrame, tested: pd.DataFrame, real: pd.DataFrame) -> Finding:
    """The finding that says how many of the `tested` differences are `real` (above chance)."""
    by, sizes = table["by"].iloc[0], table.groupby("group")["users"].max()
    if sides_of(by):
        behind = sizes.max()
        claim = "people behave differently " + (
            "on weekends" if by == "weekend" else f"from {by} on than before"
        )
    else:
        behind, claim = sizes.sum(), f"people differ by {by}"
    lead = stated(claim, is_shown=not real.empty)
    text = (
        f"{lead}: among {people(behind)}, {len(real) or 'none'} of "
        f"{counted(len(tested), 'difference')} {'are' if len(real) > 1 else 'is'} both beyond "
        "chance and large enough to matter."
    )
    verdict = Verdict.LIKE_CHANCE if real.empty else Verdict.ABOVE_CHANCE
    least = float((tested if real.empty else real)["p_value"].min())
    return Finding(
        _DIFFERENCES, text, verdict.value, int(behind), len(real), chance=0, p_value=least
    )


def _difference(name: str, row: Any, reference: Any) -> Finding:
    """The finding for one row of `comparison`, given the reference group's row for its measure."""
    whose = f"where {row.by} is {row.group} ({people(row.users)}) than where it is {row.reference}"
    whose += f" ({reference.users:,})"
    if sides_of(row.by):
        when = (
            "on weekends than on weekdays"
            if row.by == "weekend"
            else f"from {row.by} on than before"
        )
        whose = f"{when}, for the same {people(row.users)}"
    low, high = sorted(abs(end) for end in (row.difference_low, row.difference_high))
    gap, low_text, high_text = (
        points(each) if row.unit == "share" else amount(each, row.unit)
        for each in (abs(row.difference), low, high)
    )
    subject, way = (
        row.meaning[0].upper() + row.meaning[1:],
        "higher" if row.difference > 0 else "lower",
    )
    text = (
        f"{subject} is {way} {whose}: {amount(row.value, row.unit)} against "
        f"{amount(reference.value, row.unit)}, a gap of {gap}{' points' * (row.unit == 'share')} "
        f"(95% interval {low_text} to {high_text})."
    )
    behind = int(min(row.users, reference.users))
    interval = row.difference, row.difference_low, row.difference_high
    return Finding(name, text, row.verdict, behind, *interval, chance=0, p_value=row.p_value)
