"""The report's section on how the compared groups differ."""

from collections.abc import Iterator

from habitus.jobs.shared.figures.bars import Bar, bars
from habitus.jobs.shared.figures.canvas import printable
from habitus.jobs.shared.section import Chart, Source
from habitus.model.findings import Verdict
from habitus.model.wording import amount

QUESTION = "How do the groups differ?"
TERMS = {
    "Standard deviation": "How much people usually differ from each other. A gap of 0.2 of that is "
    "small, and one of 0.8 is large.",
}
HEADLINE = ("compare.differences",)
_SHOWN = 8


def charts(source: Source) -> Iterator[Chart]:
    table = source.rows("comparison")
    tested = table[table["verdict"].isin([Verdict.ABOVE_CHANCE, Verdict.LIKE_CHANCE])]
    if tested.empty:
        return
    ranked = tested.assign(
        size=tested["effect"].abs().clip(upper=10),
        is_real=tested["verdict"] == Verdict.ABOVE_CHANCE,
    )
    ranked = ranked.sort_values(["is_real", "size"], ascending=False, kind="stable")
    # The measures of one family say much the same, so each family gets one bar.
    rows = [
        Bar(
            f"{row.meaning[0].upper()}{row.meaning[1:].rstrip(',')}: {amount(row.value, row.unit)} "
            f"for {row.group}, {amount(row.value - row.difference, row.unit)} for {row.reference}",
            row.size,
            row.users,
            is_faint=not row.is_real,
        )
        for row in ranked.drop_duplicates("family").head(_SHOWN).itertuples()
    ]
    by = printable(ranked["by"].iloc[0])
    yield Chart(
        "comparison",
        f"The largest differences by {by}"
        if ranked["is_real"].any()
        else f"No difference by {by} is beyond chance",
        "One for each kind of measure. Grey bars are like chance, or too small to matter.",
        bars(rows, "Measure", "Size of the gap, in standard deviations", "{:.2f}".format),
    )
