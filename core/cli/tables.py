"""`habitus show`, `habitus export` and `habitus slices`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import EngineOption, LakePath, SliceName, Sort, WhereRows, open_lake
from habitus.jobs.registry import JOBS
from habitus.lake.runs import RUNS
from habitus.model.errors import HabitusError
from habitus.model.selection import in_slice, slice_name, slice_of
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


def _show_rows(lake: "Lake", name: str, rows: int, where: str | None, sort: list[str]) -> None:
    from habitus.lake import listing, queries

    first = lake.store.query(name, f"{queries.chosen_rows(lake, name, where, sort)} LIMIT {rows}")
    header = list(_RUN_COLUMNS) if name == RUNS.name else first.column_names
    output.print_table(header, (row.values() for row in first.select(header).to_pylist()))
    total = counted(lake.count(name), "row")
    if where is not None:
        fitting = f"SELECT count(*) FROM {{table}} WHERE {queries.condition(lake, name, where)}"
        total = f"the {lake.store.query(name, fitting)[0][0].as_py():,} that fit, among {total}"
    comment = lake.catalog[name].comment
    output.say(f"{len(first):,} of {total}. {comment}.", listing.caveats(lake, name))


def export(
    table: Annotated[str, typer.Argument(help="The table.")],
    lake: LakePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file to write.")],
    where: WhereRows = None,
    sort: Sort = None,
    scope: SliceName = None,
    engine: EngineOption = None,
) -> None:
    """Write a table to one CSV or Parquet file."""
    JOBS.catalog.named(slice_of(table)[1])
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise HabitusError(f"habitus cannot write {out.name}; end --out with .csv or .parquet.")
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import export as files
        from habitus.lake import listing, queries

        opened.require_runs()
        name = opened.catalog.named(table, scope).name
        count = files.export(
            opened, name, queries.chosen_rows(opened, name, where, sort or []), out
        )
    caveats = listing.caveats(opened, name)
    output.say(f"Wrote {counted(count, 'row')} of {in_slice(scope, table)} to {out}.", caveats)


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
