"""What a lake holds: its runs, and the state and rows of its tables. Nothing here changes it."""

import json
from typing import TYPE_CHECKING

import pyarrow as pa

from habitus.engine.choice import Choice
from habitus.engine.delta.store import State
from habitus.lake import formats
from habitus.lake.catalog import Catalog
from habitus.lake.queries import in_order
from habitus.lake.runs import DROP, FORGET, RUNS, Run
from habitus.model.errors import HabitusError, missing_lake
from habitus.model.inputs import ATTRIBUTES, INPUTS
from habitus.model.paths import PathLike, absolute
from habitus.model.selection import slice_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class LakeReader:
    """The lake at the folder or URI `root`, which need not exist yet, as of the runs last read."""

    def __init__(self, root: PathLike, catalog: Catalog, engine: Choice) -> None:
        self.root, self.catalog, self.engine = absolute(root), catalog, engine
        self.store = engine.store(self.root)
        self.runs: list[Run] = []
        self._begun: str | None = None
        self._last_runs: dict[str, Run] = {}
        self._states: dict[str, State | None] = {}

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
        """The newest run of a job, named like `motifs` or, in a slice, `students.motifs`."""
        return self._last_runs.get(job)

    def writer_of(self, name: str, as_of: Run | None = None) -> Run | None:
        """The last run that changed a table. With `as_of`, later runs than that are ignored."""
        runs = self.runs[: as_of.number] if as_of else self.runs
        return next((run for run in reversed(runs) if name in run.versions_written), None)

    def memory(self, job: str | None = None) -> dict[str, str]:
        """The values that earlier runs saved for later ones; with `job`, only that job's."""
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
        """A table's state. If it is missing, the error names the command that makes it."""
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
        self._adopt_runs(self.runs)

    def is_own(self, name: str) -> bool:
        """Whether the table's folder is free, or holds a table that habitus wrote."""
        if not (state := self.state(name)):
            return not self.store.holds_other_files(name)
        written = bool(self.runs if name == RUNS.name else self.writer_of(name))
        return state.marked or (written and set(state.columns) <= set(self.catalog[name].names))

    def _newer_columns(self, name: str) -> list[str]:
        """The columns of a table that were declared after it was written."""
        state = self.state(name)
        return [each for each in self.catalog[name].names if state and each not in state.columns]

    def _read_runs(self) -> None:
        self._states = {}
        self._adopt_runs(formats.read_runs(self.store) if self.state(RUNS.name) else [])

    def _adopt_runs(self, runs: list[Run]) -> None:
        """Adopt these runs, and rebuild the catalog with their slices and attributes."""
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
