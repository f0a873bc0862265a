"""`habitus ingest`."""

from enum import StrEnum
from typing import Annotated

import typer

from habitus.cli import output
from habitus.cli.options import (
    EngineOption,
    Json,
    LakePath,
    Since,
    Until,
    open_lake,
    span_of,
)
from habitus.ingest.options import make_options, presets, swapped_span
from habitus.model.errors import missing_path
from habitus.model.inputs import INPUTS
from habitus.model.paths import on_this_disk
from habitus.model.settings import split_pair, split_pairs
from habitus.model.taxonomy import load_taxonomy

Kind = StrEnum("Kind", list(INPUTS))  # type: ignore[misc]


def _option(metavar: str, help_text: str, *names: str) -> object:
    return typer.Option(*names, metavar=metavar, help=help_text)


def ingest(
    kind: Annotated[Kind, typer.Argument(help="What the rows are.")],
    paths: Annotated[
        list[str], typer.Argument(help="Files, archives, folders, globs or Delta tables.")
    ],
    lake: LakePath,
    preset: Annotated[
        str | None, _option("NAME", f"A known data set: {', '.join(presets())}.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        _option(
            "FIELD=COLUMN",
            "A field's column, by name or number; A+B to join two; or nothing, to ignore it.",
            "--map",
        ),
    ] = None,
    places: Annotated[str | None, _option("FILE", "Categories or coordinates by place id.")] = None,
    taxonomy: Annotated[
        str | None,
        _option(
            "NAME|FILE", "From category to activity: `activities`, two columns, or a JSON tree."
        ),
    ] = None,
    timezone: Annotated[
        str | None, _option("ZONE", "The local zone, such as Europe/London.")
    ] = None,
    clock: Annotated[str | None, _option("utc|local", "What a time with no zone means.")] = None,
    time_format: Annotated[
        str | None, _option("FORMAT", "How times are written, as '%d/%m/%Y %H:%M'.")
    ] = None,
    origin: Annotated[
        str | None, _option("'DATE [TIME]'", "The local time that relative times count from.")
    ] = None,
    encoding: Annotated[str | None, _option("NAME", "The text encoding, if not UTF-8.")] = None,
    unit: Annotated[
        list[str] | None, _option("FIELD=UNIT", "The unit of a time, duration or offset.")
    ] = None,
    user_from_filename: Annotated[
        str | None, _option("REGEX", "Finds the user in each file's name.")
    ] = None,
    user: Annotated[
        str | None, _option("NAME", "The user of all the rows, as in a GPX file.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        _option("VALUE", "A value that means none, in any field. '' keeps NULL, NA and -1 as ids."),
    ] = None,
    keep: Annotated[
        list[str] | None, _option("COLUMN=REGEX", "Leave out the rows that do not match in full.")
    ] = None,
    max_rejected: Annotated[
        str | None, _option("SHARE", "The share of rows that may be rejected, if not 0.05.")
    ] = None,
    entry_words: Annotated[
        list[str] | None,
        _option("VALUE", "The direction of a tap in, or a contact's start.", "--entry"),
    ] = None,
    exit_words: Annotated[
        list[str] | None,
        _option("VALUE", "The direction of a tap out, or a contact's end.", "--exit"),
    ] = None,
    delimiter: Annotated[
        str | None, _option("MARK|tab|space", "What separates fields, if it is not found.")
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header",
            help="Whether the first line names the columns, if that is not found.",
        ),
    ] = None,
    skip_lines: Annotated[
        int | None, _option("N", "Lines to pass over at the top of each text file or sheet.")
    ] = None,
    services: Annotated[
        str | None, _option("FILE", "Your own keywords and services, for `host`.")
    ] = None,
    scenes: Annotated[
        str | None, _option("FILE", "Your own keywords and scenes, for `category`.")
    ] = None,
    rows: Annotated[
        str | None,
        _option(
            "visits|scans|fixes", "Whether a row is a visit, a Wi-Fi or cell scan, or a GPS fix."
        ),
    ] = None,
    files: Annotated[
        str | None, _option("GLOB", "Which files of a folder or an archive to read, as '*.csv'.")
    ] = None,
    pseudonyms: Annotated[
        bool,
        typer.Option(
            "--pseudonyms", help="Store keyed digests in place of user ids. The key is HABITUS_KEY."
        ),
    ] = False,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="Replace the stored rows from --since to --until (for users, all rows).",
        ),
    ] = False,
    since: Since = None,
    until: Until = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the rows would be read; write nothing.")
    ] = False,
    engine: EngineOption = None,
    json: Json = False,
) -> None:
    """Add files to the lake. Adding the same file again changes nothing."""
    swap = swapped_span(kind.value, replace, span_of(since, until))
    kept_by: dict[str, list[str]] = {}
    for column, pattern in (split_pair(pair, "--keep", may_be_empty=True) for pair in keep or []):
        kept_by.setdefault(column, []).append(pattern)
    options = make_options(
        kind.value,
        preset,
        map=split_pairs(columns or [], "--map", may_be_empty=True),
        unit=split_pairs(unit or [], "--unit"),
        places=places,
        taxonomy=taxonomy,
        services=services,
        scenes=scenes,
        timezone=timezone,
        clock=clock,
        time_format=time_format,
        origin=origin,
        encoding=encoding,
        user_from_filename=user_from_filename,
        rows=rows,
        files=files,
        user=user,
        missing=missing,
        keep=kept_by,
        max_rejected=max_rejected,
        entry=entry_words,
        exit=exit_words,
        delimiter=delimiter,
        header=header,
        skip_lines=skip_lines,
        pseudonyms=pseudonyms,
    )
    if options.taxonomy:
        load_taxonomy(options.taxonomy)

    for path in [*paths, *filter(None, [places])]:
        # A plain mistake need not wait for an engine to start.
        if (local := on_this_disk(path)) and not local.exists():
            raise missing_path(path)

    with output.progress():
        opened = open_lake(lake, engine, *paths, *filter(None, [places]), must_exist=False)

        from habitus.ingest import load

        if not dry_run:
            run = load.ingest(opened, kind.value, paths, options, swap)
        else:
            preview = load.preview(opened, kind.value, paths, options, swap)
    if not dry_run:
        output.say_run(kind.value, run)
        return
    output.say("Columns", [f"{field} ← {column}" for field, column in preview.columns.items()])
    output.print_table(
        preview.first_rows.column_names, map(dict.values, preview.first_rows.to_pylist())
    )
    output.say("Dry run: nothing was written", preview.summary)
    if preview.refusal:
        raise preview.refusal
