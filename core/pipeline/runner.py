"""Runs jobs on a lake: skips what is unchanged, and computes and commits the rest."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from habitus.engine.choice import choose
from habitus.lake import slices
from habitus.lake.findings import findings_of, replacing_findings
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.lake.staging import Change, StagedRows
from habitus.model.errors import HabitusError, NoInputError
from habitus.model.findings import FINDINGS
from habitus.model.inputs import INPUTS, USERS, VISITS
from habitus.model.selection import ERASED, Selection, in_slice
from habitus.model.settings import Settings
from habitus.pipeline import fingerprint
from habitus.pipeline.choosing import NobodyFitsError, tables_to_choose_by
from habitus.pipeline.feeding import Feed, Plan
from habitus.pipeline.spec import Job, Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.pipeline.context import Context, Earlier

log = logging.getLogger("habitus")


def run_jobs(
    lake: Lake,
    jobs: Registry,
    names: Sequence[str],
    settings: Settings,
    selection: Selection,
    scope: str | None = None,
    *,
    force: bool = False,
) -> Iterator[tuple[Job, Run | HabitusError]]:
    """Run the named jobs, or all whose input exists, and yield each with its run or its error.

    Results go into the slice `scope`, or for None replace the lake's main results. One job's
    `HabitusError` does not stop the others: the first is raised once all have been tried.
    """
    lake.require_runs()
    if scope and not selection:
        selection = _remembered(lake, scope)
    chosen_by = tables_to_choose_by(selection.where, jobs, lake.catalog[USERS.name])
    plan, refusals = Plan(jobs, settings, lake.has, chosen_by), []
    keeps_foundations = bool(selection and not scope)
    chosen = jobs.named(names) or [
        job
        for job in jobs.values()
        if plan.can_run(job)
        and not (job.is_on_request or (keeps_foundations and job.is_foundation))
    ]
    if not chosen:
        raise NoInputError(
            "The lake has no visits, encounters or usage; run `habitus ingest` first."
        )
    lake.begin_slice(scope)
    with ExitStack() as held:
        runner = _Runner(lake, plan, selection, scope, held)
        for job in chosen:
            try:
                yield job, runner.run(job, force=force)
            except NobodyFitsError:
                raise
            except HabitusError as refusal:
                refusals.append(refusal)
                yield job, refusal
    if refusals:
        raise refusals[0]


def _remembered(lake: Lake, scope: str) -> Selection:
    """The selection that a slice was made with; an empty one for a new slice."""
    selection = slices.selection_of(lake, scope) or Selection()
    if selection.where == ERASED:
        raise HabitusError(f"`forget` has erased the --where of the slice {scope}; give it again.")
    return selection


class _Runner:
    """Runs jobs with one set of settings, on one selection of the data."""

    def __init__(
        self, lake: Lake, plan: Plan, selection: Selection, scope: str | None, held: ExitStack
    ) -> None:
        self.lake, self.plan, self.held = lake, plan, held
        self.selection, self.scope = selection, scope
        self._feed: Feed | None = None
        self._fed_from: list[Run | None] = []

    def run(self, job: Job, *, force: bool = False) -> Run:
        """A new run of the job; or its last one, if nothing that it depends on has changed."""
        if not force and (done := self._if_done(job)):
            return done
        with self.lake.writing():
            if not force and (done := self._if_done(job)):  # Another writer may just have run it.
                return done
            fed = self._lay_foundations(job)
            run = self._compute(job, None if force else self._earlier(job))
        run.private_notes[:0] = [note for each in fed for note in each.private_notes]
        return run

    def _lay_foundations(self, job: Job) -> list[Run]:
        """Update the foundation jobs that `job` depends on, for all the data; return their runs."""
        whole = _Runner(self.lake, replace(self.plan, chosen_by=()), Selection(), None, self.held)
        _, *needed = self.plan.chain(job)
        own = [job] if self.selection and job.narrows else []
        return [whole.run(each) for each in [*own, *reversed(needed)] if each.is_foundation]

    def _if_done(self, job: Job) -> Run | None:
        """The job's last run, marked as unchanged, if it is still valid; otherwise None."""
        run = self._describe(job, self._saved_lake(job))
        if not (fingerprint.is_done(run, self.lake) and (last := self.lake.last_run(run.job))):
            return None
        found = findings_of(self.lake, run.job)
        if len(found) != last.row_counts.get(FINDINGS.name):
            return None
        return replace(last, unchanged=True, private_notes=[], findings=found)

    def _earlier(self, job: Job) -> Earlier | None:
        """The job's last result, if it can be extended because only new rows have come since."""
        from habitus.pipeline.context import Earlier

        last = self.lake.last_run(job.name)
        if not (job.extends and last) or self.selection or self.scope:
            return None
        [source] = self.plan.sources(job)
        then = fingerprint.describe(
            job, self.plan, Selection(), None, self.lake, None, rows_as_of=last
        )
        if not fingerprint.is_done(then, self.lake):
            return None
        from_us = fingerprint.only_added_from(self.lake, source, last)
        return None if from_us is None else Earlier(self.lake.read(job.writes[0].name), from_us)

    def _describe(self, job: Job, saved: Lake | None) -> Run:
        """A new `Run` for the job, with its fingerprint. A missing input is an error."""
        sources = self.plan.sources(job) if self.plan.tables(job) else [VISITS.name]
        for name in sources:
            if not self.lake.has(name):
                raise NoInputError(f"{job.name} needs {name}; run `habitus ingest {name}` first.")
        return fingerprint.describe(job, self.plan, self.selection, self.scope, self.lake, saved)

    def _saved_lake(self, job: Job) -> Lake | None:
        """The lake with the earlier result that the job's settings tell it to build on, if any."""
        reads = job.reads(self.plan.settings)
        if not (root := reads.saved_lake):
            return None
        engine = choose(self.lake.engine.name, self.lake.engine.running, stored=[root])
        saved = Lake(root, self.lake.catalog, engine)
        saved.catalog.require_slice(reads.saved_slice)
        return saved

    def _compute(self, job: Job, earlier: Earlier | None) -> Run:
        """Run the job, stage its tables and findings, and commit them as one run."""
        from habitus.engine.sizing import sized_for

        lake, saved, scope = self.lake, self._saved_lake(job), self.scope
        findings = in_slice(scope, FINDINGS.name)
        lake.require_own(findings, *(in_slice(scope, table.name) for table in job.writes))
        spark, run = lake.spark, self._describe(job, saved)
        rows = sum(map(lake.count, self.plan.sources(job)))
        with replace(self._context(job, saved), earlier=earlier) as context, sized_for(spark, rows):
            if not self.selection:
                read = filter(lake.has, self.plan.tables(job))
                run.versions_read |= {name: lake.require(name).version for name in read}
            log.info("%s: computing", job.name)
            tables = self._current_feed(job).results(job, context)
            replaced = self._jobs_replaced_by(run, context)
            log.info("%s: writing", job.name)
            changes = {in_slice(scope, name): Change(rows) for name, rows in tables.items()}
            counts = lake.stage(run, changes)
            staged = StagedRows(run, lake.store, lake.catalog, lake.engine, scope)
            run.findings = job.findings(staged, context)
            kept = replacing_findings(lake, scope, replaced, run.findings)
            lake.stage(run, {findings: Change(kept)})
        run.row_counts = {name: counts[in_slice(scope, name)] for name in tables}
        run.row_counts[FINDINGS.name] = len(run.findings)
        run.summary = [*(finding.text for finding in run.findings), *context.notes]
        run.private_notes = context.private_notes
        run.remembered |= {} if self.selection or scope else context.remembered
        lake.commit(run)
        return run

    def _jobs_replaced_by(self, run: Run, context: Context) -> list[str]:
        """The jobs whose stored findings `run` replaces: normally just its own.

        If the run gives an existing slice another selection, they are all the slice's jobs, and the
        run is also made to drop the slice's earlier tables.
        """
        earlier = slices.runs_in(self.lake, self.scope)
        if not (self.scope and earlier and earlier[0].selection != self.selection):
            return [run.job]
        slices.drop_with(run, self.lake, self.scope)
        context.notes.append(f"Dropped the earlier results of {self.scope}, which had other data.")
        return [each.job for each in earlier]

    def _context(self, job: Job, saved: Lake | None) -> Context:
        from habitus.pipeline.context import Context

        # Values that jobs saved, such as where periods start, hold for all dates. A run on a range
        # of dates gets only those that ingest saved.
        memory = self.lake.memory("ingest") if self.selection.span else self.lake.memory()
        reads = job.reads(self.plan.settings)
        names = {name: in_slice(reads.saved_slice, name) for name in reads.saved_tables}
        return Context(
            self.plan.settings,
            memory,
            saved={name: saved.read(stored) for name, stored in names.items()} if saved else {},
            saved_elsewhere=bool(saved and saved.root != self.lake.root),
        )

    def _current_feed(self, job: Job) -> Feed:
        """The feed that this runner's jobs share. It is made anew if an input has changed."""
        from habitus.pipeline.slicing import SlicedFeed

        writers = [self.lake.writer_of(name) for name in INPUTS]
        if not self._feed or writers != self._fed_from:
            context = self.held.enter_context(self._context(job, None))
            feed = Feed(self.plan, self._stored, context)
            if self.selection:
                feed = SlicedFeed(feed, self.selection, self._own_result)
            self._feed, self._fed_from = feed, writers
        return self._feed

    def _stored(self, name: str) -> DataFrame | None:
        """A table from the lake; None for another job's result that has to be computed anew."""
        writer = self.plan.jobs.writer_of.get(name)
        return (
            self._own_result(name) if writer and not writer.is_foundation else self.lake.read(name)
        )

    def _own_result(self, name: str) -> DataFrame | None:
        """A table stored by an earlier run on this selection; None if that run is out of date."""
        is_done = self._if_done(self.plan.jobs.writer_of[name])
        return self.lake.read(in_slice(self.scope, name)) if is_done else None
