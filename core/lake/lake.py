"""A lake: its runs, its tables, and the one way in which they change.

A table's present state is its newest Delta version, and nothing else. Delta has no transaction
across tables, so a command makes its changes in three steps:

1. It stages the new rows of every table under `_staging`.
2. It adds its row to `runs`. Before that commit it has not happened, and after it it has.
3. It commits the staged rows to their tables, and removes them.

Whoever opens the lake next finishes step 3 for a command that died in it. Each commit carries the
run's number, and a table takes no number twice, so any step can be repeated or raced.
"""

import json
import logging
import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
from filelock import Timeout

from habitus.engine.choice import Choice
from habitus.engine.delta.store import APPEND, OVERWRITE, Mark, State
from habitus.lake import formats
from habitus.lake.catalog import Catalog
from habitus.lake.queries import in_order
from habitus.lake.runs import FORMAT_VERSION, RUNS, Run
from habitus.lake.staging import Change, folder_of, is_staged, remove_staged
from habitus.model.errors import BusyLakeError, HabitusError, foreign_folder, missing_lake
from habitus.model.inputs import ATTRIBUTES, INPUTS
from habitus.model.paths import PathLike, absolute, make_private
from habitus.model.selection import slice_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

log = logging.getLogger("habitus")

FORGET, DROP = "forget", "drop"
_AT_ONCE = 3
_POLL_S = 0.05


def side_by_side[Result](
    work: Callable[[str], Result], names: Collection[str]
) -> dict[str, Result]:
    """Work on a few names at once. Most tables are small, so the work on one is mostly waiting."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))


class Lake:
    """The folder or URI `root`, which need not exist yet, as of the runs that have happened."""

    def __init__(self, root: PathLike, catalog: Catalog, engine: Choice) -> None:
        self.root, self.catalog, self.engine = absolute(root), catalog, engine
        self.store = engine.store(self.root)
        self.runs: list[Run] = []
        self._begun: str | None = None
        self._last_runs: dict[str, Run] = {}
        self._states: dict[str, State | None] = {}
        self._lock = self.store.new_lock()
        self.refresh()

    def refresh(self) -> None:
        """Read the runs again, and finish the last one if it died after its commit."""
        self._read_runs()
        while self._is_unfinished():
            try:
                with self.writing(wait=False):
                    return
            except Timeout:  # Its writer is alive, and is about to finish.
                time.sleep(_POLL_S)
                self._read_runs()

    @property
    def spark(self) -> SparkSession:
        """The engine's session, which is started if need be."""
        return self.engine.start().spark

    def require_runs(self) -> None:
        if not self.runs:
            raise missing_lake(self.root)

    def is_current(self) -> bool:
        """Whether no run has happened since the runs were read."""
        return self.store.count(RUNS.name) == len(self.runs)

    def last_run(self, job: str) -> Run | None:
        """`job` is a name such as `motifs` or `students.motifs`."""
        return self._last_runs.get(job)

    def writer_of(self, name: str, as_of: Run | None = None) -> Run | None:
        """The last run that changed a table, of all or of those up to `as_of`."""
        runs = self.runs[: as_of.number] if as_of else self.runs
        return next((run for run in reversed(runs) if name in run.versions_written), None)

    def memory(self, job: str | None = None) -> dict[str, str]:
        """The choices that runs, or those of one job, have asked later runs to keep to."""
        runs = (run for run in self.runs if job in (None, run.job))
        return {key: value for run in runs for key, value in run.remembered.items()}

    def state(self, name: str) -> State | None:
        if name not in self._states:
            self._states[name] = self.store.state(name)
        return self._states[name]

    def has(self, name: str) -> bool:
        """Whether a run has written the table, and it is still there."""
        return bool((name == RUNS.name or self.writer_of(name)) and self.state(name))

    def changed_from_outside(self, name: str) -> int | None:
        """The version in which another program changed a table's rows, if it did so last."""
        state = self.state(name)
        change = state.last_change if state else None
        is_ours = change is None or any(run.run_id == change.run_id for run in reversed(self.runs))
        return None if is_ours or change is None else change.version

    def is_outdated(self, run: Run) -> bool:
        """Whether an input table that a job's run read has been changed by a later run."""
        writers = (self.writer_of(name) for name in run.versions_read if name in INPUTS)
        return any(writer and writer.number > run.number for writer in writers)

    def is_emptied(self, name: str) -> bool:
        """Whether `forget` has emptied a summary, which its job has not renewed since."""
        writer = self.writer_of(name)
        return bool(writer and writer.job == FORGET and self.catalog[name].people.has_loose_labels)

    def require(self, name: str) -> State:
        """The state of a table that has to be there."""
        command = self.catalog.command_for(name)
        self.require_runs()
        if not (self.has(name) and (state := self.state(name))):
            if self.writer_of(name):
                raise HabitusError(f"The lake's {name} has been deleted; run `{command}` again.")
            raise HabitusError(f"The lake has no {name} yet; run `{command}` first.")
        return state

    def read(self, name: str) -> DataFrame:
        """A table as it is now. Later runs do not change what the DataFrame holds."""
        from habitus.engine.frames import with_nulls

        rows = self.engine.start().read_delta(self.store.uri(name), self.require(name).version)
        return with_nulls(rows, self.catalog[name], self._newer_columns(name))

    def count(self, name: str) -> int:
        return self.store.count(name) if self.has(name) else 0

    def first_rows(self, name: str, limit: int, where: str = "true") -> pa.Table:
        """A table's first rows in its declared order. It starts no engine for a local lake."""
        self.require(name)
        return self.store.query(name, f"{in_order(self.catalog[name], where)} LIMIT {limit}")

    def begin_slice(self, scope: str | None) -> None:
        """Declare the tables of a slice that no run may have written yet."""
        self._begun = scope
        self._take(self.runs)

    def is_own(self, name: str) -> bool:
        """Whether the table's folder is free, or holds a table that habitus wrote."""
        if not (state := self.state(name)):
            return not self.store.holds_other_files(name)
        written = bool(self.runs if name == RUNS.name else self.writer_of(name))
        return state.marked or (written and set(state.columns) <= set(self.catalog[name].names))

    def require_own(self, *names: str) -> None:
        """Refuse to go on if writing these tables would touch a folder that is not the lake's."""
        for name, own in side_by_side(self.is_own, names).items():
            if not own:
                raise foreign_folder(self.store.path(name))

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[None]:
        """Bring the lake up to date, and where there is a lock keep other writers waiting."""
        if self._lock and self._lock.is_locked:
            yield
            return
        if self.store.folder and not self.runs:
            make_private(self.store.folder)
        if self._lock:
            try:
                self._lock.acquire(timeout=0)
            except Timeout:
                if not wait:
                    raise
                log.info("Waiting for another habitus to finish with the lake")
                self._lock.acquire()
        try:
            self._read_runs()
            if self._is_unfinished():
                formats.undo_dead_runs(self.store, self.runs)
                self._finish(self.runs[-1])
            yield
        finally:
            if self._lock:
                self._lock.release()

    def stage(self, run: Run, changes: Mapping[str, Change]) -> dict[str, int]:
        """Write the rows that `commit` will add, and return their number for each table."""
        self.require_own(*changes)
        run.number = len(self.runs) + 1

        def stage(name: str) -> int:
            return self.store.stage(changes[name].rows, f"{folder_of(run)}/{name}")

        try:
            counts = side_by_side(stage, changes)
        except Exception:
            self.store.remove(folder_of(run))
            raise
        for name, change in changes.items():
            if change.how != OVERWRITE and (newer := self._newer_columns(name)):
                self.store.add_columns(self.catalog[name], newer)
                del self._states[name]
            state = self.state(name)
            run.changes[name] = change.how
            run.versions_written[name] = state.version + 1 if state else 0
        return counts

    def commit(self, run: Run, rewritten_runs: list[Run] | None = None) -> None:
        """Make a run and what it staged happen. `rewritten_runs` replace the earlier runs."""
        self.require_own(RUNS.name)
        run.number = len(self.runs) + 1
        run.finish()
        runs = [*(rewritten_runs or self.runs), run]
        # A lake of an older format gets the present columns of `runs` with its first new run.
        whole = rewritten_runs or (self.runs and self.runs[-1].format_version < FORMAT_VERSION)
        rows, how = (runs, OVERWRITE) if whole else ([run], APPEND)
        if run.job in (FORGET, DROP):  # It is unfinished while old files are left.
            self.store.stage(self.spark.range(1), f"{folder_of(run)}/unfinished")
        mark = Mark(runs[0].run_id, run.number, run.run_id)
        if not self.store.write([each.as_row() for each in rows], RUNS, how, mark):
            self.store.remove(folder_of(run))
            raise BusyLakeError(self.root)
        self._take(runs)
        self._finish(run)

    def delete_old_files(self) -> None:
        """Leave only the files of each table's newest version."""
        log.info("Deleting old files")

        def delete(name: str) -> None:
            if self.state(name) and self.is_own(name):
                self.store.vacuum(name, 0)

        side_by_side(delete, self.catalog)

    def remove_dead_staging(self) -> None:
        """Remove what dead commands staged. Off this disk, those of the next number may live."""
        remove_staged(self.store, math.inf if self.store.folder else len(self.runs))

    def _newer_columns(self, name: str) -> list[str]:
        """The columns of a table that were declared after it was written."""
        state = self.state(name)
        return [each for each in self.catalog[name].names if state and each not in state.columns]

    def _finish(self, run: Run) -> None:
        mark = Mark(self.runs[0].run_id, run.number, run.run_id)

        def publish(name: str) -> None:
            folder = f"{folder_of(run)}/{name}"
            if run.changes[name] == DROP:
                self.store.remove(name)
            else:
                self.store.publish(folder, self.catalog[name], run.changes[name], mark)

        side_by_side(publish, run.changes)
        self._states = {}
        if run.job == FORGET:
            self.delete_old_files()
        self.remove_dead_staging()

    def _is_unfinished(self) -> bool:
        if not self.runs:
            return False
        if self.runs[-1].format_version < FORMAT_VERSION:
            return bool(formats.moved_by_dead_runs(self.store, self.runs))
        return is_staged(self.store, self.runs[-1])

    def _read_runs(self) -> None:
        self._states = {}
        self._take(formats.read_runs(self.store) if self.state(RUNS.name) else [])

    def _take(self, runs: list[Run]) -> None:
        """Follow these runs, which say what slices and what attributes there are."""
        self.runs, last = runs, dict[str, Run]()
        for run in runs:
            if dropped := run.remembered.get(DROP):
                last = {job: each for job, each in last.items() if slice_of(job)[0] != dropped}
            last[run.job] = run
        slices = sorted(filter(None, {self._begun, *(scope for scope, _ in map(slice_of, last))}))
        attributes = json.loads(self.memory().get(ATTRIBUTES, "{}"))
        self._last_runs, self.catalog = (
            last,
            Catalog(self.catalog.jobs, self.catalog.job_views, slices, attributes),
        )
