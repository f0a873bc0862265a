"""Puts the sections together as one self-contained HTML page."""

import io
import json
import logging
from collections.abc import Collection
from dataclasses import dataclass
from importlib import import_module
from importlib.resources import files
from pathlib import Path

import jinja2
import matplotlib as mpl
from markupsafe import Markup

from habitus import __version__
from habitus.jobs.registry import JOBS
from habitus.jobs.shared.drawing import styled
from habitus.jobs.shared.section import Chart, Source
from habitus.lake.export import replacing
from habitus.lake.findings import findings_of
from habitus.lake.lake import Lake
from habitus.lake.runs import Run
from habitus.model.errors import BusyLakeError
from habitus.model.findings import Finding, Verdict
from habitus.model.inputs import INPUTS, REJECTS
from habitus.model.selection import in_slice

log = logging.getLogger("habitus")

_TRIES = 3


@dataclass(frozen=True)
class Section:
    """A job's part of the report. It is `outdated` if its inputs have changed since its run.

    It is `incomplete` if some of its tables have been deleted, or emptied by `forget`.
    """

    job: str
    title: str
    about: str
    findings: list[Finding]
    charts: list[Chart]
    run: Run
    outdated: bool
    incomplete: bool

    @property
    def covers(self) -> str:
        """Which data it covers, if not all. A predicate may hold an id, so it is not shown."""
        return self.run.selection.describe(with_predicate=False)

    @property
    def settings(self) -> dict[str, str]:
        values = json.loads(self.run.settings)
        nested = {
            f"{job}.{key}": value
            for job, own in values.items()
            if isinstance(own, dict)
            for key, value in own.items()
        }
        # The first is long and in the figure; the second is a path on the author's machine.
        left_out = "motifs.demands", "profiles.groups_from", "movement.zones"
        return {
            key: json.dumps(value)
            for key, value in ({"seed": values["seed"]} | nested).items()
            if key not in left_out
        }


def _section(source: Source, job: str) -> Section | None:
    lake = source.lake
    if not (run := lake.last_run(in_slice(source.scope, job))):
        return None
    log.info("Drawing %s", job)
    module = import_module(JOBS[job].module("report"))
    names = [table.name for table in lake.catalog.results[run.job]]
    incomplete = any(
        not lake.has(name) or lake.is_emptied(name) or not lake.store.is_whole(name)
        for name in names
    )
    findings = [
        finding
        for finding in findings_of(lake, run.job)
        if finding.people >= source.min_people or finding.verdict == Verdict.TOO_LITTLE_DATA
    ]
    charts = [] if incomplete else list(module.charts(source))
    return Section(
        job, module.TITLE, module.ABOUT, findings, charts, run, lake.is_outdated(run), incomplete
    )


def sections(
    lake: Lake, min_people: int, jobs: Collection[str], scope: str | None
) -> list[Section]:
    """A section for each of the jobs that has run, all from one state of the lake."""
    lake.require_runs()
    lake.catalog.require_slice(scope)
    for _ in range(_TRIES):
        source = Source(lake, min_people, scope)
        with styled():
            found = [_section(source, job) for job in jobs]
        if lake.is_current():
            return list(filter(None, found))
        lake.refresh()
    raise BusyLakeError(lake.root)


def _svg(chart: Chart) -> Markup:
    """matplotlib escapes all text. The salt keeps the ids of the page's figures apart."""
    text = io.StringIO()
    with styled(), mpl.rc_context({"svg.hashsalt": chart.name}):
        chart.figure.savefig(
            text,
            format="svg",
            dpi=110,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def _inputs(lake: Lake) -> list[dict[str, object]]:
    counts = "SELECT kind, reason, count(*) AS n FROM {table} GROUP BY kind, reason"
    reasons = []
    if lake.has(REJECTS.name):
        reasons = lake.store.query(REJECTS.name, f"{counts} ORDER BY n DESC, reason").to_pylist()
    return [
        {
            "name": name,
            "rows": lake.count(name),
            "rejected": {
                row["reason"].partition(";")[0]: row["n"] for row in reasons if row["kind"] == name
            },
        }
        for name in INPUTS
        if lake.has(name)
    ]


def write_report(lake: Lake, out: Path, min_people: int, scope: str | None) -> list[Section]:
    found = sections(lake, min_people, JOBS, scope)
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        (files("habitus.report") / "page.html").read_text("utf-8")
    )
    log.info("Writing the report")
    page = template.render(
        sections=found,
        scope=scope,
        inputs=_inputs(lake),
        svg=_svg,
        min_people=min_people,
        version=__version__,
        day=lake.runs[-1].finished.date(),
    )
    with replacing(out) as file:
        file.write(page.encode())
    return found


def write_figures(found: list[Section], folder: Path, form: str) -> None:
    for chart in (chart for section in found for chart in section.charts):
        with styled(), replacing(folder / f"{chart.name}.{form}") as file:
            chart.figure.savefig(file, format=form)
