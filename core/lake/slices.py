"""The slices of a lake: results for some of the data, each kept under a name."""

from habitus.lake.lake import Lake
from habitus.lake.runs import DROP, Run
from habitus.model.selection import Selection, in_slice

SLICE_HEADER = ("slice", "covers", "jobs")


def runs_in(lake: Lake, scope: str | None) -> list[Run]:
    """The last run of each job in the slice `scope`; for None, of each job outside slices."""
    found = (lake.last_run(in_slice(scope, job)) for job in lake.catalog.jobs)
    return [run for run in found if run]


def selection_of(lake: Lake, scope: str) -> Selection | None:
    """The people and days that a slice covers, which all its runs share; None if it has no run."""
    return next((run.selection for run in runs_in(lake, scope)), None)


def listed(lake: Lake) -> list[tuple[str, str, str]]:
    """Each slice's name, what it covers, and its jobs."""
    return [
        (
            scope,
            f"the data {runs[0].selection.describe()}" if runs[0].selection else "all the data",
            ", ".join(run.job.removeprefix(f"{scope}.") for run in runs),
        )
        for scope in lake.catalog.slices
        if (runs := runs_in(lake, scope))
    ]


def drop(lake: Lake, scope: str) -> Run:
    """Delete a slice's tables."""
    lake.require_runs()
    with lake.writing():
        lake.catalog.require_slice(scope)
        run = Run(DROP, "{}", summary=[f"Dropped the slice {scope}, and deleted its tables."])
        drop_with(run, lake, scope)
        lake.commit(run)
    return run


def drop_with(run: Run, lake: Lake, scope: str) -> None:
    """Make `run` delete a slice's tables when it commits, except any that it then stages anew."""
    names = [in_slice(scope, name) for name in lake.catalog.names_in(scope)]
    run.changes |= {name: DROP for name in names if lake.state(name) and lake.is_own(name)}
    run.remembered[DROP] = scope
