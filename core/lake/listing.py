"""Describes a lake's tables, for `habitus show` and for notebooks."""

from habitus.lake.lake import Lake
from habitus.model.selection import in_slice

TABLE_HEADER = ("table", "rows", "what it holds")


def tables_in(lake: Lake, scope: str | None) -> list[tuple[str, str, str]]:
    """The name, row count and description of each table of a slice; for None, outside slices."""
    lake.catalog.require_slice(scope)
    names = {own: in_slice(scope, own) for own in lake.catalog.names_in(scope)}
    return [
        (
            own,
            "on request" if name in lake.catalog.views else f"{lake.count(name):,}",
            " ".join(
                [f"{lake.catalog[name].comment}.", *caveats(lake, name, with_selection=not scope)]
            ),
        )
        for own, name in names.items()
        if lake.has(name)
        or (name in lake.catalog.views and lake.last_run(str(lake.catalog.job_of(name))))
    ]


def caveats(lake: Lake, name: str, *, with_selection: bool = True) -> list[str]:
    """Sentences that warn if a result covers only some data, is out of date, or was emptied."""
    job = lake.catalog.job_of(name)
    if not (run := job and lake.last_run(job)):
        return []
    found = (
        [f"It covers only the data {run.selection.describe()}."]
        if run.selection and with_selection
        else []
    )
    if lake.is_emptied(name):
        found.append(f"`forget` has emptied it; `{lake.catalog.command_for(name)}` renews it.")
    elif lake.is_outdated(run):
        found.append(f"The data has changed since; `{lake.catalog.command_for(name)}` renews it.")
    return found
