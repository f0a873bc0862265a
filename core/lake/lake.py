"""The one way in which a lake's tables change.

A table's present state is its newest Delta version, and nothing else. Delta has no transaction
across tables, so a command makes its changes in three steps:

1. It stages the new rows of every table under `_staging`.
2. It adds its row to `runs`. Before that commit it has not happened, and after it it has.
3. It commits the staged rows to their tables, and removes them.

Whoever opens the lake next finishes step 3 for a command that died in it. Each commit carries the
run's number, and a table takes no number twice, so any step can be repeated or raced.
"""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelock import Timeout

from habitus.engine.choice import Choice
from habitus.engine.delta.lease import Lease
from habitus.engine.delta.store import APPEND, OVERWRITE, Mark
from habitus.lake import formats
from habitus.lake.catalog import Catalog
from habitus.lake.reader import LakeReader
from habitus.lake.runs import DROP, FORGET, FORMAT_VERSION, RUNS, Run
from habitus.lake.staging import Change, folder_of, is_staged, remove_staged
from habitus.model.errors import BusyLakeError, foreign_folder
from habitus.model.paths import PathLike, make_private

if TYPE_CHECKING:
    pass

log = logging.getLogger("habitus")

_AT_ONCE = 3
_POLL_S = 0.05


def side_by_side[Result](
    work: Callable[[str], Result], names: Collection[str]
) -> dict[str, Result]:
    """Call `work` for each table name, a few at a time, as small tables leave the cores idle."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(names, pool.map(work, names), strict=True))


class Lake(LakeReader):
    """A lake that can be changed. Opening it finishes a command that died after its commit."""

    def __init__(self, root: PathLike, catalog: Catalog, engine: Choice) -> None:
        super().__init__(root, catalog, engine)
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
        if run.job in (FORGET, DROP):  # The run counts as unfinished until old files are deleted.
            self.store.make_folder(f"{folder_of(run)}/unfinished")
        mark = Mark(runs[0].run_id, run.number, run.run_id)
        is_overtaken = isinstance(self._lock, Lease) and self._lock.is_lost
        if is_overtaken or not self.store.write([each.as_row() for each in rows], RUNS, how, mark):
            self.store.remove(folder_of(run))
            raise BusyLakeError(self.root)
        self._adopt_runs(runs)
        self._finish(run)

    def delete_old_files(self) -> None:
        """Leave only the files of each table's newest version."""
        log.info("Deleting old files")

        def delete(name: str) -> None:
            if self.state(name) and self.is_own(name):
                self.store.vacuum(name, 0)

        side_by_side(delete, self.catalog)

    def remove_dead_staging(self) -> None:
        """Remove what dead commands staged. On a remote store, spare a run that may yet commit."""
        remove_staged(self.store, math.inf if self.store.folder else len(self.runs))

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
