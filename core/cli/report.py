"""`habitus report`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import EngineOption, LakePath, MinPeople, SliceName, open_lake
from habitus.model.errors import HabitusError
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import counted

if TYPE_CHECKING:
    from habitus.lake.lake import Lake


class Form(StrEnum):
    svg = "svg"
    png = "png"
    pdf = "pdf"


def write(
    lake: Lake,
    out: Path,
    min_people: int = MIN_PEOPLE,
    figures: Path | None = None,
    form: Form = Form.svg,
    scope: str | None = None,
) -> None:
    """Write the report, and its figures if a folder is given, and print its headlines."""
    from habitus.report import page

    with output.progress():
        sections = page.write_report(lake, out, min_people, scope)
        if figures:
            page.write_figures(sections, figures, form.value)
    count = sum(len(section.charts) for section in sections)
    output.say(
        f"Wrote {out}, with {counted(count, 'figure')}.",
        [section.headline.text for section in sections if section.headline],
    )


def report(
    lake: LakePath,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.")],
    min_people: MinPeople = MIN_PEOPLE,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each figure into this folder.")
    ] = None,
    form: Annotated[Form, typer.Option("--format", help="The format of those figures.")] = Form.svg,
    scope: SliceName = None,
    engine: EngineOption = None,
) -> None:
    """Write the lake's results as one HTML file that is safe to share."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise HabitusError(f"The report is a web page, not {out.name}; end --out with .html.")
    with output.progress():
        opened = open_lake(lake, engine)
    write(opened, out, min_people, figures, form, scope)
