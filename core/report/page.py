"""Writes the report as one self-contained HTML page, and its figures as files."""

import io
import logging
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
from markupsafe import Markup
from matplotlib.text import Text

from habitus import __version__
from habitus.jobs.registry import JOBS
from habitus.jobs.shared.figures.canvas import is_plain, styled
from habitus.jobs.shared.section import Chart
from habitus.lake.export import atomic_file
from habitus.lake.lake import Lake
from habitus.model.findings import Finding, Verdict
from habitus.report import overview
from habitus.report.sections import Section, sections

log = logging.getLogger("habitus")

_VERDICTS = {
    Verdict.ABOVE_CHANCE: "Beyond chance",
    Verdict.LIKE_CHANCE: "Like chance",
    Verdict.TOO_LITTLE_DATA: "Too little data",
    Verdict.DESCRIPTIVE: "Counted",
}


# The report opens with at most _HEADLINES findings, preferring the jobs in _FOREMOST, in order.
_HEADLINES = 6
_FOREMOST = ("compare", "movement", "motifs", "forecast", "profiles", "risk", "regularity")


def _leading(found: list[Section]) -> list[Section]:
    """The sections whose headlines open the report, in the order of the page."""

    def rank(section: Section) -> int:
        return _FOREMOST.index(section.job) if section.job in _FOREMOST else len(_FOREMOST)

    chosen = sorted((section for section in found if section.headline), key=rank)[:_HEADLINES]
    return [section for section in found if section.job in {each.job for each in chosen}]


def _svg(chart: Chart) -> Markup:
    """A chart as inline SVG. It is safe as markup, because matplotlib escapes all text.

    Salting with the chart's name keeps element ids distinct between the figures of one page.
    """
    text = io.StringIO()
    with styled(), mpl.rc_context({"svg.hashsalt": chart.name}):
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        chart.drawing.figure.savefig(text, format="svg", metadata=no_metadata)
    _, _, rest = re.sub(r'<g id="\w+_\d+"', "<g", text.getvalue()).partition("<svg")
    return Markup('<svg role="img" aria-label="{}"').format(chart.title) + Markup(rest)


def _claim(finding: Finding) -> str:
    """A finding's sentence up to the colon that introduces its numbers, or else all of it."""
    lead, colon, _ = finding.text.partition(": among ")
    if finding.verdict == Verdict.TOO_LITTLE_DATA:
        lead, colon, _ = finding.text.partition(": that needs ")
    return f"{lead}." if colon else lead


def write_report(lake: Lake, out: Path, min_people: int, scope: str | None) -> list[Section]:
    found, source = sections(lake, min_people, JOBS, scope)
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page, style = (
        files("habitus.report").joinpath(f"page.{part}").read_text("utf-8")
        for part in ("html", "css")
    )
    log.info("Writing the report")
    text = templates.from_string(page).render(
        style=Markup(style),
        sections=found,
        leading=_leading(found),
        scope=scope,
        facts=overview.facts(source),
        synthetic=overview.synthetic_part(lake),
        stored_rows=overview.stored_rows(source),
        verdicts=_VERDICTS,
        claim=_claim,
        svg=_svg,
        min_people=min_people,
        version=__version__,
        day=lake.runs[-1].finished.date(),
    )
    with atomic_file(out) as file:
        file.write(text.encode())
    return found


def write_figures(found: list[Section], folder: Path, form: str) -> None:
    for chart in (chart for section in found for chart in section.charts):
        figure = chart.drawing.figure
        # Journals ask for TrueType fonts (type 42). Not every font for other scripts can be
        # embedded that way, so figures with such text use type 3.
        is_latin = all(is_plain(text.get_text()) for text in figure.findobj(Text))
        fonts: dict[Any, Any] = {"pdf.fonttype": 42 if is_latin else 3}
        with styled(), mpl.rc_context(fonts), atomic_file(folder / f"{chart.name}.{form}") as file:
            figure.savefig(file, format=form)
