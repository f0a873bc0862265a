"""`habitus show` and `habitus export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import EngineOption, LakePath, open_lake
from habitus.jobs.registry import JOBS
from habitus.lake.runs import RUNS
from habitus.model.errors import HabitusError
from habitus.model.wording import counted

if TYPE_CHECKING:
    from habitus.lake.lake import Lake

_RUN_COLUMNS = ("finished", "job", "duration_s", "run_id", "summary")


def show(
    lake: LakePath,
    table: Annotated[str | None, typer.Argument(help="A table; leave it out to list them.")] = None,
    rows: Annotated[int, typer.Option(min=1, max=10_000, help="How many rows to print.")] = 20,
    engine: EngineOption = None,
) -> None:
    """List the lake's tables, or print the first rows of one."""
    declared = JOBS.catalog.named(table) if table else None
    with output.progress():
        opened = open_lake(lake, engine)
        opened.require_runs()
        if declared is None:
            header, found = ["table", "rows", "what it holds"], _listing(opened)
        else:
            first = opened.first_rows(declared.name, rows)
            header = list(_RUN_COLUMNS) if declared is RUNS else first.column_names
            found = [list(row.values()) for row in first.select(header).to_pylist()]
            total = counted(opened.count(declared.name), "row")
    output.print_table(header, found)
    if declared:
        caveats = _caveats(opened, declared.name)
        output.say(f"{len(found):,} of {total}. {declared.comment}.", caveats)


def _listing(lake: "Lake") -> list[list[object]]:
    return [
        [name, f"{lake.count(name):,}", " ".join([f"{table.comment}.", *_caveats(lake, name)])]
        for name, table in lake.catalog.items()
        if lake.has(name)
    ]


def _caveats(lake: "Lake", name: str) -> list[str]:
    """How a result differs from one of all the data as it is now."""
    job = lake.catalog.job_of(name)
    if not (run := job and lake.last_run(job)):
        return []
    caveats = [f"It covers only the data {run.span}."] if run.span else []
    if lake.is_emptied(name):
        caveats.append(f"`forget` has emptied it; `habitus {job}` renews it.")
    elif lake.is_outdated(run):
        caveats.append(f"The data has changed since; `habitus {job}` renews it.")
    return caveats


def export(
    table: Annotated[str, typer.Argument(help="The table.")],
    lake: LakePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file to write.")],
    engine: EngineOption = None,
) -> None:
    """Write a table to one CSV or Parquet file."""
    JOBS.catalog.named(table)
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise HabitusError(f"habitus cannot write {out.name}; end --out with .csv or .parquet.")
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import export as files

        count = files.export(opened, table, out)
    output.say(f"Wrote {counted(count, 'row')} of {table} to {out}.", _caveats(opened, table))
