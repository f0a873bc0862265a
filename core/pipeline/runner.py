"""Runs jobs on a lake: skips what is unchanged, and computes and commits the rest."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from habitus.engine.choice import choose
from habitus.lake.findings import findings_of, replacing_findings
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.lake.staging import Change, StagedRows
from habitus.model.errors import HabitusError, NoInputError
from habitus.model.findings import FINDINGS
from habitus.model.inputs import INPUTS
from habitus.model.settings import Settings
from habitus.model.span import Span
from habitus.pipeline import fingerprint
from habitus.pipeline.feeding import Feed, Plan
from habitus.pipeline.spec import Job, Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.pipeline.context import Context

log = logging.getLogger("habitus")


def run_jobs(
    lake: Lake,
    jobs: Registry,
    names: Sequence[str],
    settings: Settings,
    span: Span,
    *,
    force: bool = False,
) -> Iterator[tuple[Job, Run | HabitusError]]:
    """Each named job, or each whose input exists, with its run or with its refusal.

    A refusal stops no other job. The first one is raised once they have all been tried.
    """
    lake.require_runs()
    plan, refusals = Plan(jobs, settings, lake.has), []
    chosen = jobs.named(names) or [
        job
        for job in jobs.values()
        if plan.can_run(job) and not (span and job in jobs.feeders(settings))
    ]
    if not chosen:
        raise NoInputError("The lake has no input table left; run `habitus ingest` first.")
    with ExitStack() as held:
        runner = _Runner(lake, plan, span, held)
        for job in chosen:
            try:
                yield job, runner.run(job, force=force)
            except HabitusError as refusal:
                refusals.append(refusal)
                yield job, refusal
    if refusals:
        raise refusals[0]


class _Runner:
    """Runs jobs with one set of settings, on the rows of one span of dates."""

    def __init__(self, lake: Lake, plan: Plan, span: Span, held: ExitStack) -> None:
        self.lake, self.plan, self.span, self.held = lake, plan, span, held
        # With a span, the tables between the inputs and the jobs are made once and never stored.
        self._feed: Feed | None = None
        self._fed_from: list[Run | None] = []

    def run(self, job: Job, *, force: bool = False) -> Run:
        """A new run of the job; or its last one, if nothing that it depends on has changed."""
        if not force and (done := self._if_done(job)):
            return done
        with self.lake.writing():
            if not force and (done := self._if_done(job)):  # Another writer may just have run it.
                return done
            feeders = [] if self.span else self.plan.chain(job)[:0:-1]
            fed = [self.run(feeder) for feeder in feeders]
            run = self._compute(job)
        run.private_notes[:0] = [note for each in fed for note in each.private_notes]
        return run

    def _if_done(self, job: Job) -> Run | None:
        done = fingerprint.is_done(job, self._describe(job, self._saved_lake(job)), self.lake)
        if not (done and (last := self.lake.last_run(job.name))):
            return None
        found = findings_of(self.lake, job.name)
        if len(found) != last.row_counts.get(FINDINGS.name):
            return None
        return replace(last, unchanged=True, private_notes=[], findings=found)

    def _describe(self, job: Job, saved: Lake | None) -> Run:
        for name in self.plan.sources(job):
            if not self.lake.has(name):
                raise NoInputError(f"{job.name} needs {name}; run `habitus ingest {name}` first.")
        return fingerprint.describe(job, self.plan, self.span, self.lake, saved)

    def _saved_lake(self, job: Job) -> Lake | None:
        if not (root := job.reads(self.plan.settings).saved_lake):
            return None
        engine = choose(self.lake.engine.name, self.lake.engine.running, stored=[root])
        return Lake(root, self.lake.catalog, engine)

    def _compute(self, job: Job) -> Run:
        from habitus.engine.sizing import sized_for

        lake, saved = self.lake, self._saved_lake(job)
        lake.require_own(FINDINGS.name, *(table.name for table in job.writes))
        spark, run = lake.spark, self._describe(job, saved)
        rows = sum(map(lake.count, self.plan.sources(job)))
        with self._context(job, saved) as context, sized_for(spark, rows):
            feed = self._current_feed(job)
            inputs = feed.inputs(job)
            if self.span and self.plan.chain(job)[1:]:
                context.notes.extend(feed.context.notes)
                context.private_notes.extend(feed.context.private_notes)
            if not self.span:
                run.versions_read |= {name: lake.require(name).version for name in inputs}
            log.info("%s: computing", job.name)
            tables = job.run(inputs, context)
            log.info("%s: writing", job.name)
            run.row_counts = lake.stage(run, {name: Change(rows) for name, rows in tables.items()})
            staged = StagedRows(run, lake.store, lake.catalog, lake.engine)
            run.findings = job.findings(staged, context)
            lake.stage(
                run, {FINDINGS.name: Change(replacing_findings(lake, [job.name], run.findings))}
            )
            run.row_counts[FINDINGS.name] = len(run.findings)
        run.summary = [*(finding.text for finding in run.findings), *context.notes]
        run.private_notes = context.private_notes
        run.remembered = {} if self.span else context.remembered
        lake.commit(run)
        return run

    def _context(self, job: Job, saved: Lake | None) -> "Context":
        from habitus.pipeline.context import Context

        # What jobs remember, such as where periods start, is for the whole lake and not a span.
        memory = self.lake.memory("ingest") if self.span else self.lake.memory()
        names = job.reads(self.plan.settings).saved_tables
        return Context(
            self.plan.settings,
            memory,
            saved={name: saved.read(name) for name in names} if saved else {},
            saved_elsewhere=bool(saved and saved.root != self.lake.root),
        )

    def _current_feed(self, job: Job) -> Feed:
        """The last feed, unless another writer has changed an input since it was made."""
        writers = [self.lake.writer_of(name) for name in INPUTS]
        if not self._feed or writers != self._fed_from:
            context = self.held.enter_context(self._context(job, None))
            self._feed, self._fed_from = Feed(self.plan, self._stored, context), writers
        return self._feed

    def _stored(self, name: str) -> "DataFrame | None":
        from habitus.engine.columns import within

        if not self.span:
            return self.lake.read(name)
        return self.lake.read(name).where(within(self.span)) if name in INPUTS else None
