"""The options that several commands share."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.engine.choice import EMBEDDED, SPARK, choose
from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError, missing_lake
from habitus.model.paths import on_this_disk
from habitus.model.selection import WEEKDAYS, WEEKENDS, slice_name
from habitus.model.span import Span

if TYPE_CHECKING:
    from habitus.lake.lake import Lake

LakePath = Annotated[
    str, typer.Option("--lake", metavar="DIR", help="The lake: a folder or a URI.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting; see `habitus settings`."),
]


def _ask_for_json(wanted: bool) -> None:
    output.collected = {"runs": [], "error": None} if wanted else None


Json = Annotated[
    bool,
    typer.Option(
        "--json", callback=_ask_for_json, help="Print one JSON object in place of the summary."
    ),
]


def date_option(help_text: str) -> object:
    return typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help=help_text)


Since = Annotated[datetime | None, date_option("The first local date, as 2024-01-31.")]
Until = Annotated[datetime | None, date_option("The last local date, included.")]


def span_of(since: datetime | None, until: datetime | None) -> Span:
    return Span(since.date() if since else None, until.date() if until else None)


class KindOfDay(StrEnum):
    weekdays = WEEKDAYS
    weekends = WEEKENDS


Days = Annotated[KindOfDay | None, typer.Option(help="Only the visits of these local days.")]
WhereUsers = Annotated[
    str | None,
    typer.Option(
        metavar="PREDICATE",
        help='Only the users whose attributes and flags fit, as in "age > 30 AND NOT bursts".',
    ),
]
WhereRows = Annotated[
    str | None, typer.Option(metavar="PREDICATE", help='Only the rows that fit, as in "days > 9".')
]
Sort = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Sort by a column; -COLUMN puts the greatest first."),
]
SliceName = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="NAME",
        callback=slice_name,
        help="The name of a slice: results that are kept apart from the main ones.",
    ),
]


class EngineName(StrEnum):
    embedded = EMBEDDED
    spark = SPARK


EngineOption = Annotated[
    EngineName | None,
    typer.Option(
        "--engine",
        help="By default that of HABITUS_ENGINE; or else embedded, unless the paths need Spark.",
    ),
]


MinPeople = Annotated[
    int, typer.Option(min=1, help="Leave out results based on fewer people than this.")
]


def open_lake(path: str, engine: EngineName | None, *inputs: str, must_exist: bool = True) -> Lake:
    """The lake, with an engine that suits it and the `inputs`. The engine starts on first use."""
    local = on_this_disk(path)
    if local and local.is_file():
        raise HabitusError(f"{path} is a file; give --lake a folder.")
    if local and must_exist and not local.is_dir():
        raise missing_lake(path)
    choice = choose(engine, inputs=inputs, stored=[path])

    from habitus.lake.lake import Lake

    return Lake(path, JOBS.catalog, choice)
