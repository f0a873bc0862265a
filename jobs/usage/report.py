"""The groups of people by what they use. Each is described by what enough of it does."""

from collections.abc import Iterator

import pandas as pd

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.section import Chart, Source
from habitus.jobs.usage.wording import VIEW_WORDS, in_words
from habitus.model.wording import counted, percent
from habitus.udfs.usage import VIEWS

QUESTION = "Do people fall into groups by what they use?"
TERMS = {
    "Cohort": "A set of people, such as those of one city, who are compared only with each other.",
    "Distinctness (modularity)": "How much more alike people are within groups than between them, "
    "from 0 to 1. It means something only beside its value for records dealt at random.",
}
HEADLINE = ("usage.communities",)
_COHORTS, _GROUPS = 4, 6
# Enough for every cell of the groups that are shown, with 200 labels on each axis.
_MAX_CELLS = 3_000_000


def _whose(cohort: str) -> str:
    return "everyone" if cohort == "all" else printable(cohort)


def charts(source: Source) -> Iterator[Chart]:
    mined = source.rows("usage_summary")
    if mined.empty:
        return
    largest = mined.groupby("cohort")["users"].max().nlargest(_COHORTS).index
    mined = mined[mined["cohort"].isin(largest)].assign(
        order=lambda rows: rows["view"].map([*VIEWS].index)
    )
    mined = mined.sort_values(["order", "users", "cohort"], ascending=[True, False, True])
    yield from _groups(source, mined[mined["structured"]])
    rows = [
        Bar(
            f"By {VIEW_WORDS[row.view]}: {_whose(row.cohort)}",
            row.modularity,
            row.users,
            row.modularity_null,
            not row.structured,
        )
        for row in mined.itertuples()
    ]
    yield Chart(
        "usage_modularity",
        f"Groups are beyond chance in {mined['structured'].sum()} of {counted(len(mined), 'way')} "
        "of sorting people",
        "A blue bar is well past its mark, and a grey one is not.",
        bars(rows, "Sorting", "Distinctness", "{:z.2f}".format, "records dealt at random"),
        is_detail=bool(mined["structured"].any()),
    )


def _groups(source: Source, mined: pd.DataFrame) -> Iterator[Chart]:
    if mined.empty:
        return
    # A cohort is the user's text, so the query holds only its bytes in hexadecimal.
    cohorts = ", ".join(f"CAST(X'{name.encode().hex()}' AS STRING)" for name in {*mined["cohort"]})
    shown = f"cohort IN ({cohorts}) AND community < {_GROUPS}"
    cells = dict(
        [*source.rows("usage_patterns", shown, _MAX_CELLS).groupby(["view", "cohort", "community"])]
    )
    groups = source.rows("usage_groups", shown)
    for number, (view, cohort, total) in enumerate(
        mined[["view", "cohort", "communities"]].to_numpy(), 1
    ):
        rows = [
            Bar(in_words(view, own) if own is not None else "No common habit", row.share, row.users)
            for row in groups[(groups["view"] == view) & (groups["cohort"] == cohort)].itertuples()
            for own in [cells.get((view, cohort, row.community))]
        ]
        if rows:
            yield Chart(
                f"usage_patterns_{number}_{view}",
                f"By {VIEW_WORDS[view]}, the largest group of {_whose(cohort)} is "
                f"“{printable(rows[0].label)}”",
                f"The largest of {counted(total, 'group')}, each named for what its members use "
                "most.",
                bars(rows, "Group", "Share of the people who are active enough", percent),
                is_detail=number > 2,
            )
