"""Each job's section of the report, all from one state of the lake."""

import json
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import import_module

from habitus.jobs.registry import JOBS
from habitus.jobs.shared.figures.canvas import styled
from habitus.jobs.shared.section import Chart, Source
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.lake.sharing import Sharing, shareable_settings
from habitus.model.errors import BusyLakeError
from habitus.model.findings import FINDINGS, Finding, Verdict
from habitus.model.selection import in_slice

log = logging.getLogger("habitus")

_TRIES = 3


@dataclass(frozen=True)
class Section:
    """One job's part of the report. `obstacle` tells the reader why results are not shown."""

    job: str
    question: str
    terms: Mapping[str, str]
    findings: list[Finding]
    headline: Finding | None
    charts: list[Chart]
    run: Run
    is_outdated: bool
    obstacle: str | None

    @property
    def covers(self) -> str:
        """A phrase for the data covered, or "" for all. It omits `--where`, which may hold ids."""
        return self.run.selection.describe(with_predicate=False)

    @property
    def settings(self) -> dict[str, str]:
        return {key: json.dumps(value) for key, value in shareable_settings(self.run).items()}


def sections(
    lake: Lake, min_people: int, jobs: Collection[str], scope: str | None
) -> tuple[list[Section], Source]:
    """A section for each of `jobs` that has run, and the `Source` that they were read from.

    Sections about the data itself, such as its quality, come last. If another command changes the
    lake meanwhile, all are read again.
    """
    lake.require_runs()
    lake.catalog.require_slice(scope)
    for _ in range(_TRIES):
        source = Source(Sharing(lake, min_people, scope))
        with styled():
            found = [
                _section(source, job)
                for job in sorted(jobs, key=lambda job: JOBS[job].is_foundation)
            ]
        if lake.is_current():
            return list(filter(None, found)), source
        lake.refresh()
    raise BusyLakeError(lake.root)


def _section(source: Source, job: str) -> Section | None:
    lake = source.sharing.lake
    if not (run := lake.last_run(in_slice(source.sharing.scope, job))):
        return None
    log.info("Drawing %s", job)
    module, own = (
        import_module(JOBS[job].module("report")),
        [f for f in source.findings if f.job == job],
    )
    findings = [
        f for f in own if f.people >= source.min_people or f.verdict == Verdict.TOO_LITTLE_DATA
    ]
    by_name = {finding.finding: finding for finding in findings if finding.is_headline}
    headline = next((by_name[name] for name in module.HEADLINE if name in by_name), None)
    obstacle = _obstacle(source, job, run)
    charts = [] if obstacle else list(module.charts(source))
    if own and not (obstacle or findings or charts):
        obstacle = (
            f"Fewer than {source.min_people} people are behind these results, so none is shown."
        )
    elif not (obstacle or own or charts):
        obstacle = "The data has no rows that this analysis could use."
    if not obstacle and any(map(source.sharing.lacks_homes_for, _shared_tables(job))):
        obstacle = (
            "No place is named here until the private homes are known. Run the movement analysis "
            "on the whole lake to find them."
        )
    terms = module.TERMS | (module.key(source) if hasattr(module, "key") else {})
    return Section(
        job,
        module.QUESTION,
        terms,
        findings,
        headline,
        charts,
        run,
        lake.is_outdated(run),
        obstacle,
    )


def _obstacle(source: Source, job: str, run: Run) -> str | None:
    """Why a job's charts cannot be drawn from the stored tables, or None if they can."""
    if FINDINGS.name not in run.row_counts:
        return (
            "These results are from an earlier version, and have not been tested against chance. "
            "Run it again to renew them."
        )
    if not (run.fingerprint and all(map(source.has, _shared_tables(job)))):
        return (
            "Some of these results have been removed since this analysis was run, as when a person "
            "is forgotten. Run it again to renew them."
        )
    return None


def _shared_tables(job: str) -> list[str]:
    return [table.name for table in JOBS[job].writes if table.people.is_shareable]
