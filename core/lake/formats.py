"""Reads the runs of a lake of any released format.

In format 1 a command wrote its tables first and its row in `runs` last, and readers used the
versions named there. So a command that died could leave a table with a newest version that no run
records, and that readers must not use.
"""

from habitus.engine.delta.store import Store
from habitus.lake.runs import FORMAT_VERSION, RUNS, Run
from habitus.model.errors import HabitusError, foreign_folder
from habitus.model.inputs import INPUTS, REJECTS


def read_runs(store: Store) -> list[Run]:
    """The runs in order."""
    table = store.query(RUNS.name, "SELECT * FROM {table}")
    if "format_version" not in table.column_names:
        raise foreign_folder(store.path(RUNS.name))
    newest = max(table["format_version"].to_pylist(), default=FORMAT_VERSION)
    if newest > FORMAT_VERSION:
        raise HabitusError(
            f"The lake at {store.root} has format {newest}, and this habitus reads formats up "
            f"to {FORMAT_VERSION}; upgrade habitus."
        )
    runs = [Run(**row) for row in table.to_pylist(maps_as_pydicts="strict")]
    runs.sort(key=lambda run: (run.number, run.finished))
    for number, run in enumerate(runs, 1):
        run.number = number
    return runs


def moved_by_dead_runs(store: Store, runs: list[Run]) -> dict[str, int]:
    """In a lake of format 1, find the tables that a command changed before it died.

    Returns the version that `runs` records for each, which is the version that readers should see.
    """
    if runs[-1].format_version > 1:
        return {}
    in_force: dict[str, int] = {}
    for run in runs:
        for name, version in run.versions_written.items():
            # Ingest only added to these tables, so the highest version is the right one, whichever
            # of two concurrent ingests finished first.
            grows = name in INPUTS or name == REJECTS.name
            in_force[name] = max(version, in_force.get(name, 0)) if grows else version
    recorded = {None, *(run.run_id for run in runs)}
    moved = {}
    for name, version in in_force.items():
        state = store.state(name)
        change = state.last_change if state else None
        if change and change.version > version and change.run_id not in recorded:
            moved[name] = version
    return moved


def undo_dead_runs(store: Store, runs: list[Run]) -> None:
    """Restore each table that `moved_by_dead_runs` finds to its recorded version.

    The lake is a valid one of format 1 after each step. If another program has deleted the files of
    the recorded version, the table keeps its newest version.
    """
    for name, version in moved_by_dead_runs(store, runs).items():
        store.restore(name, version)
