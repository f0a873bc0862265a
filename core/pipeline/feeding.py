"""Finds what a job reads: input tables, and the tables that other jobs make from those."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from habitus.model.settings import Settings
from habitus.pipeline.spec import Job, Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.pipeline.context import Context


@dataclass(frozen=True)
class Plan:
    """What jobs rest on under some settings, given which input tables there are."""

    jobs: Registry
    settings: Settings
    has_input: Callable[[str], bool]

    def can_give(self, name: str) -> bool:
        """Whether a table is an input that is there, or can be made from those that are."""
        feeder = self.jobs.writer_of.get(name)
        return self.can_run(feeder) if feeder else self.has_input(name)

    def can_run(self, job: Job) -> bool:
        return all(map(self.can_give, job.reads(self.settings).tables))

    def tables(self, job: Job) -> list[str]:
        """The tables that a job is given."""
        reads = job.reads(self.settings)
        return [*reads.tables, *filter(self.can_give, reads.if_present)]

    def chain(self, job: Job) -> list[Job]:
        """The job, and those whose tables it rests on."""
        feeders = filter(None, map(self.jobs.writer_of.get, self.tables(job)))
        return [job, *(earlier for feeder in feeders for earlier in self.chain(feeder))]

    def sources(self, job: Job) -> list[str]:
        """The input tables that a job rests on."""
        read = {name for each in self.chain(job) for name in self.tables(each)}
        return sorted(read - set(self.jobs.writer_of))


@dataclass
class Feed:
    """Gives jobs their tables. One that `stored` does not have is made by its job, once."""

    plan: Plan
    stored: Callable[[str], "DataFrame | None"]
    context: "Context"
    # Whether what is made is read more than once, and so is cached.
    reused: bool = True
    _made: dict[str, "DataFrame"] = field(default_factory=dict)

    def inputs(self, job: Job) -> dict[str, "DataFrame"]:
        return {name: self.table(name) for name in self.plan.tables(job)}

    def table(self, name: str) -> "DataFrame":
        if (rows := self.stored(name)) is not None:
            return rows
        if name not in self._made:
            feeder = self.plan.jobs.writer_of[name]
            rows = feeder.run(self.inputs(feeder), self.context)[name]
            self._made[name] = self.context.cache(rows) if self.reused else rows
        return self._made[name]
