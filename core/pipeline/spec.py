"""What a job is. It imports no engine and no numba, so that the CLI and the DAG can list jobs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from habitus.lake.catalog import Catalog
from habitus.model.errors import unknown
from habitus.model.findings import Finding
from habitus.model.schema import Table
from habitus.model.selection import Selection
from habitus.model.settings import Section, Settings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.pipeline.context import Context, Frames


@dataclass(frozen=True)
class Reads:
    """All that a job's results depend on, besides its own settings and its code."""

    tables: tuple[str, ...]
    # Optional tables, read if they exist or can be computed. A job needs at least one table in all.
    if_present: tuple[str, ...] = ()
    # Settings outside the job's own: a full name such as `seed`, or the name of another job to mean
    # all its settings.
    settings: tuple[str, ...] = ()
    # Files of `habitus.conf`.
    files: tuple[str, ...] = ()
    # Files that the user's settings name.
    user_files: tuple[str, ...] = ()
    # An earlier result that the job builds on: its lake, its slice if any, and the tables there
    # that the job gets as `Context.saved`.
    saved_lake: str | None = None
    saved_slice: str | None = None
    saved_tables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Job:
    """An analysis. The package `habitus.jobs.<name>` has its code, in three modules.

    - `job`: `per_user(inputs, context)` does the work for each user, or each pair, separately. It
      returns None if the data cannot support the analysis. `summarize(step, inputs, context)` makes
      the tables from that result. A declared table that it does not return is written empty.
    - `findings`: `findings(tables, context)` makes sentences from the tables, and from the
      evidence that `summarize` left in the context.
    - `report`: its section of the report.

    A job whose table has a row for each user, and which other jobs read, may have a fourth:

    - `narrowing`: `narrowed(tables, selection)` cuts the job's tables down to the selection's days.
    """

    name: str
    purpose: str
    settings: type[Section]
    reads: Callable[[Settings], Reads]
    writes: tuple[Table, ...]
    # Large tables that are not stored. `job.views(inputs, context)` makes them when asked for.
    views: tuple[Table, ...] = ()
    # Whether other jobs build on this job's results for all the data, even in a slice. So `habitus
    # run` with a selection leaves it out, unless `--as` keeps the results apart.
    is_foundation: bool = False
    # Whether it has the module `narrowing`.
    narrows: bool = False
    # Whether it can start from `Context.earlier`, when its one input table has only grown.
    extends: bool = False
    # Whether the job runs only when it is named, and not as part of a plain `habitus run`.
    is_on_request: bool = False

    def module(self, part: str) -> str:
        return f"habitus.jobs.{self.name}.{part}"

    def per_user(self, inputs: Frames, context: Context) -> Any:
        return import_module(self.module("job")).per_user(inputs, context)

    def run(self, inputs: Frames, context: Context) -> dict[str, DataFrame]:
        """The job's tables, each with exactly its declared columns."""
        step, found = self.per_user(inputs, context), {}
        if step is not None:
            found = import_module(self.module("job")).summarize(step, inputs, context)
        return self._declared(found, inputs, self.writes)

    def viewed(self, inputs: Frames, context: Context) -> dict[str, DataFrame]:
        """The job's views."""
        if not self.views:
            return {}
        found = import_module(self.module("job")).views(inputs, context)
        return self._declared(found, inputs, self.views)

    def narrowed(self, tables: Frames, selection: Selection) -> dict[str, DataFrame]:
        """The job's tables for the selection's days, from its tables for all days."""
        found = import_module(self.module("narrowing")).narrowed(tables, selection)
        return self._declared(found, tables, self.writes)

    def _declared(
        self, found: Frames, inputs: Frames, tables: tuple[Table, ...]
    ) -> dict[str, DataFrame]:
        """Each of `tables` with exactly its declared columns: from `found`, or else empty."""
        from habitus.engine.frames import conform, empty_frame

        spark = next(iter(inputs.values())).sparkSession
        return {
            table.name: conform(
                found[table.name] if table.name in found else empty_frame(spark, table), table
            )
            for table in tables
        }

    def findings(self, tables: Frames, context: Context) -> list[Finding]:
        """What the run that made these tables found."""
        return list(import_module(self.module("findings")).findings(tables, context))


class Registry(Mapping[str, Job]):
    """Jobs by name, in the order in which they run."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = {job.name: job for job in jobs}
        self.writer_of = {table.name: job for job in self.values() for table in job.writes}
        self.sections = {job.name: job.settings for job in self.values()}
        self.catalog = Catalog(
            {job.name: job.writes for job in self.values()},
            {job.name: job.views for job in self.values()},
        )

    def __getitem__(self, name: str) -> Job:
        return self._jobs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._jobs)

    def __len__(self) -> int:
        return len(self._jobs)

    def named(self, names: Iterable[str]) -> list[Job]:
        """The jobs that a user has named."""
        for name in names:
            if name not in self:
                raise unknown("job", name, self)
        return [self[name] for name in names]
