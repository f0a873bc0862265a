"""`habitus show`, `habitus export`, `habitus publish` and `habitus slices`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import (
    EngineOption,
    LakePath,
    MinPeople,
    SliceName,
    Sort,
    WhereRows,
    open_lake,
)
from habitus.jobs.registry import JOBS
from habitus.lake.runs import RUNS
from habitus.model.errors import HabitusError
from habitus.model.selection import in_slice, slice_name, slice_of
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import counted

if TYPE_CHECKING:
    from habitus.lake.lake import Lake

_RUN_COLUMNS = ("finished", "job", "duration_s", "run_id", "summary")


def show(
    lake: LakePath,
    table: Annotated[str | None, typer.Argument(help="A table; leave it out to list them.")] = None,
    rows: Annotated[int, typer.Option(min=1, max=10_000, help="How many rows to print.")] = 20,
    where: WhereRows = None,
    sort: Sort = None,
    scope: SliceName = None,
    engine: EngineOption = None,
) -> None:
    """List the lake's tables, or print the first rows of one."""
    if table:
        JOBS.catalog.named(slice_of(table)[1])
    elif where is not None or sort:
        raise HabitusError("--where and --sort need a table, as in `habitus show motifs`.")
    with output.progress():
        opened = open_lake(lake, engine)
        opened.require_runs()
    if table:
        _show_rows(opened, opened.catalog.named(table, scope).name, rows, where, sort or [])
        return
    from habitus.lake.listing import TABLE_HEADER, tables_in

    output.print_table(TABLE_HEADER, tables_in(opened, scope))
    if opened.catalog.slices and not scope:
        output.say(f"Slices, for --as: {', '.join(opened.catalog.slices)}.")


def _show_rows(lake: Lake, name: str, rows: int, where: str | None, sort: list[str]) -> None:
    from habitus.lake import listing
    from habitus.pipeline.views import queried

    with output.progress():
        found = queried(lake, JOBS, name)
    first = found.store.query(name, f"{found.chosen_rows(where, sort)} LIMIT {rows}")
    header = list(_RUN_COLUMNS) if name == RUNS.name else first.column_names
    output.print_table(header, (row.values() for row in first.select(header).to_pylist()))
    total = counted(found.count(), "row")
    if where is not None:
        total = f"the {found.count(where):,} that fit, among {total}"
    output.say(f"{len(first):,} of {total}. {found.table.comment}.", listing.caveats(lake, name))


def export(
    table: Annotated[str, typer.Argument(help="The table.")],
    lake: LakePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .parquet or .geojson file.")],
    where: WhereRows = None,
    sort: Sort = None,
    scope: SliceName = None,
    engine: EngineOption = None,
) -> None:
    """Write a table to one CSV, Parquet or GeoJSON file."""
    declared = JOBS.catalog.named(slice_of(table)[1])
    if out.suffix.lower() not in (".csv", ".parquet", ".geojson"):
        raise HabitusError(
            f"habitus cannot write {out.name}; end --out with .csv, .parquet or .geojson."
        )
    if out.suffix.lower() == ".geojson" and not declared.positions:
        placed = (name for name in JOBS.catalog.names_in(None) if JOBS.catalog[name].positions)
        raise HabitusError(f"{table} has no positions; GeoJSON is for {', '.join(placed)}.")
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import export as files
        from habitus.lake import listing
        from habitus.pipeline.views import queried

        opened.require_runs()
        name = opened.catalog.named(table, scope).name
        found = queried(opened, JOBS, name)
        count = files.export(opened, found, found.chosen_rows(where, sort or []), out)
    caveats = listing.caveats(opened, name)
    output.say(f"Wrote {counted(count, 'row')} of {in_slice(scope, table)} to {out}.", caveats)


def publish(
    lake: LakePath,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder to fill.")],
    min_people: MinPeople = MIN_PEOPLE,
    scope: SliceName = None,
    engine: EngineOption = None,
) -> None:
    """Write the summary tables that are safe to share to a folder, with a data dictionary."""
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import publish as files

        first, *others = files.publish(opened, out, min_people, scope)
    output.say(first, others)


def slices(
    lake: LakePath,
    drop: Annotated[
        str | None, typer.Option(metavar="NAME", callback=slice_name, help="Delete this slice.")
    ] = None,
    engine: EngineOption = None,
) -> None:
    """List the slices that `--as` has kept, or drop one."""
    with output.progress():
        opened = open_lake(lake, engine)
        opened.require_runs()

        from habitus.lake import slices as kept

        dropped = kept.drop(opened, drop) if drop else None
    if dropped:
        output.say(dropped.summary[0])
    elif listed := kept.listed(opened):
        output.print_table(kept.SLICE_HEADER, listed)
    else:
        output.say("The lake has no slice; `habitus run --as NAME` makes one.")
