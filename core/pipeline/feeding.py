"""Finds what a job reads: input tables, and the tables that other jobs make from those."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from habitus.model.settings import Settings
from habitus.pipeline.spec import Job, Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.pipeline.context import Context, Frames


@dataclass(frozen=True)
class Plan:
    """The dependencies between jobs under some settings, given which input tables exist."""

    jobs: Registry
    settings: Settings
    has_input: Callable[[str], bool]
    # The tables that `--where` reads, on which every job then depends.
    chosen_by: tuple[str, ...] = ()

    def can_give(self, name: str) -> bool:
        """Whether a table is an input that exists, or can be computed from the inputs that do."""
        feeder = self.jobs.writer_of.get(name)
        return self.can_run(feeder) if feeder else self.has_input(name)

    def can_run(self, job: Job) -> bool:
        return bool(tables := self.tables(job)) and all(map(self.can_give, tables))

    def tables(self, job: Job) -> list[str]:
        """The tables that a job is given."""
        reads = job.reads(self.settings)
        return [*reads.tables, *filter(self.can_give, reads.if_present)]

    def chain(self, job: Job) -> list[Job]:
        """The job, then all the jobs that it depends on, in the reverse of their running order."""
        needed, waiting = set[str](), [*self.tables(job), *self.chosen_by]
        while waiting:
            if (feeder := self.jobs.writer_of.get(waiting.pop())) and feeder.name not in needed:
                needed.add(feeder.name)
                waiting += self.tables(feeder)
        return [job, *(each for each in reversed([*self.jobs.values()]) if each.name in needed)]

    def sources(self, job: Job) -> list[str]:
        """The input tables that a job depends on, directly or through other jobs."""
        read = {name for each in self.chain(job) for name in self.tables(each)}
        return sorted(read.union(self.chosen_by) - set(self.jobs.writer_of))


@dataclass
class Feed:
    """Supplies the tables that jobs read.

    A table comes from `stored`. Where that returns None, the job that writes the table is run,
    once.
    """

    plan: Plan
    stored: Callable[[str], DataFrame | None]
    context: Context
    # Whether the tables that are computed here are read more than once, and so should be cached.
    reused: bool = True
    _made: dict[str, Frames] = field(default_factory=dict)
    _kept: dict[str, DataFrame] = field(default_factory=dict)

    def inputs(self, job: Job) -> dict[str, DataFrame]:
        return {name: self.table(name) for name in self.plan.tables(job)}

    def results(self, job: Job, context: Context) -> dict[str, DataFrame]:
        """Run a job and return its tables. Its notes and evidence go into `context`."""
        return job.run(self.inputs(job), context)

    def table(self, name: str) -> DataFrame:
        if (rows := self.stored(name)) is not None:
            return rows
        if name not in self._kept:
            feeder = self.plan.jobs.writer_of[name]
            if feeder.name not in self._made:
                self._made[feeder.name] = self._make(feeder)
            rows = self._made[feeder.name][name]
            self._kept[name] = self.context.cache(rows) if self.reused else rows
        return self._kept[name]

    def _make(self, feeder: Job) -> Frames:
        return self.results(feeder, self.context)
