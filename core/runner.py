"""Runs jobs on a lake: finds their inputs, skips what is unchanged, writes and records."""

import hashlib
import json
import logging
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Self

from pyspark.sql import DataFrame

from habitus.conf.defaults import Settings
from habitus.errors import HabitusError
from habitus.jobs.frames import within
from habitus.jobs.job import Context
from habitus.jobs.registry import JOBS, WRITER_OF, Job
from habitus.lake.runs import Run
from habitus.lake.store import Lake
from habitus.span import Span
from habitus.spark import size_for

log = logging.getLogger("habitus")

# The jobs whose tables other jobs read.
_FEEDERS = {
    WRITER_OF[name].name for job in JOBS.values() for name in job.reads if name in WRITER_OF
}


@dataclass(frozen=True)
class Outcome:
    """The run in force for a job, and whether it was there already."""

    run: Run
    unchanged: bool


class Runner:
    """Runs jobs with one set of settings, on the rows of one span of dates."""

    def __init__(self, lake: Lake, settings: Settings, span: Span) -> None:
        lake.require_runs()
        self.lake, self.settings, self.span = lake, settings, span
        # With a span, tables between the inputs and a job are made for it and never stored.
        self._interim: dict[str, DataFrame] = {}
        self._interim_context = self._context()

    def runnable(self) -> list[Job]:
        """The jobs whose inputs exist."""
        return [
            job
            for job in JOBS.values()
            if all(self.lake.version(name) is not None for name in self._sources(job))
            and not (self.span and job.name in _FEEDERS)
        ]

    def run(self, job: Job) -> Outcome:
        run = self._describe(job)
        last = self.lake.run_in_force(job.writes[0].name)
        if last and last.fingerprint == run.fingerprint:
            return Outcome(last, unchanged=True)
        self.lake.require_own(*(table.name for table in job.writes))
        size_for(self.lake.spark, self._input_rows(job))
        inputs = {name: self._input(name, run) for name in job.needs(self.settings)}
        context = self._context()
        try:
            log.info("%s: computing", job.name)
            tables = job.run(inputs, context)
            log.info("%s: writing", job.name)
            self.lake.overwrite(tables, run)
            if job.name in _FEEDERS:  # Too large to cache, so summarized from what was written.
                tables = {
                    name: self.lake.read_version(name, run.versions_written[name])
                    for name in tables
                }
            run.summary = [*job.summarize(tables), *context.notes]
        finally:
            context.release()
        run.remembered = {} if self.span else context.remembered
        self.lake.record(run)
        return Outcome(run, unchanged=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._interim_context.release()

    def _context(self) -> Context:
        memory = self.lake.memory
        if self.span:  # A span's periods start with the span, not with the lake's first day.
            memory = {key: value for key, value in memory.items() if not key.endswith("_anchor")}
        return Context(self.settings, memory)

    def _input(self, name: str, run: Run) -> DataFrame:
        if name in WRITER_OF and self.span:
            if name not in self._interim:
                job, context = WRITER_OF[name], self._interim_context
                tables = job.run({read: self._input(read, run) for read in job.reads}, context)
                self._interim[name] = context.cache(tables[name])
            return self._interim[name]
        if name in WRITER_OF:
            run.versions_read[name] = self.run(WRITER_OF[name]).run.versions_written[name]
        rows = self.lake.read(name)
        return rows.where(within(self.span)) if self.span else rows

    def _chain(self, job: Job) -> list[Job]:
        """The job, and those whose tables it rests on."""
        feeders = (WRITER_OF[name] for name in job.needs(self.settings) if name in WRITER_OF)
        return [job, *(earlier for feeder in feeders for earlier in self._chain(feeder))]

    def _sources(self, job: Job) -> list[str]:
        """The input tables that a job rests on."""
        read = {name for each in self._chain(job) for name in each.needs(self.settings)}
        return sorted(read - set(WRITER_OF))

    def _input_rows(self, job: Job) -> int:
        counts = (run.row_counts for run in self.lake.runs if run.job == "ingest")
        return sum(count.get(name, 0) for count in counts for name in self._sources(job))

    def _describe(self, job: Job) -> Run:
        """A new run, whose fingerprint covers all that its results depend on."""
        versions = {}
        for name in self._sources(job):
            if (version := self.lake.version(name)) is None:
                raise HabitusError(f"{job.name} needs {name}; run `habitus ingest {name}` first.")
            versions[name] = version
        sections = (name for each in self._chain(job) for name in (each.name, *each.borrows))
        settings = self.settings.model_dump(mode="json", include={"seed", *sections})
        text = json.dumps(
            settings | {"since": self.span.since, "until": self.span.until}, default=str
        )
        fingerprint = hashlib.sha256(f"{versions}{text}{_code_version()}".encode()).hexdigest()
        return Run(job.name, text, versions_read=versions, fingerprint=fingerprint)


@cache
def _code_version() -> str:
    digest = hashlib.sha256()
    folders: list[Traversable] = [files("habitus")]
    while folders:
        for entry in sorted(folders.pop().iterdir(), key=lambda entry: entry.name):
            if entry.is_dir():
                folders.append(entry)
            elif entry.name.endswith(".py"):
                digest.update(entry.read_bytes())
    return digest.hexdigest()
