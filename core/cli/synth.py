"""`habitus synth` and `habitus demo`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from habitus.cli import output, report
from habitus.cli.compiling import compiling_ahead
from habitus.cli.jobs import run_and_print
from habitus.cli.options import EngineOption, open_lake
from habitus.engine.choice import choose
from habitus.ingest.options import make_options
from habitus.jobs.registry import JOBS
from habitus.model.paths import on_this_disk
from habitus.model.selection import Selection
from habitus.model.settings import make_settings
from habitus.model.span import Span
from habitus.model.wording import counted, people

log = logging.getLogger("habitus")

Users = Annotated[int, typer.Option(min=1, max=10**9, help="How many people.")]
Days = Annotated[int, typer.Option(min=1, max=1000, help="How many days, from Monday 2024-01-01.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same rows.")]


class Kind(StrEnum):
    visits = "visits"
    taps = "taps"
    encounters = "encounters"
    usage = "usage"
    users = "users"


def synth(
    kind: Annotated[Kind, typer.Argument(help="What to generate.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="A new folder for the Parquet files.")],
    users: Users = 1000,
    days: Days = 56,
    seed: Seed = 0,
    engine: EngineOption = None,
) -> None:
    """Generate data of a synthetic city, which `habitus ingest` reads with no options."""
    from habitus.synth import generate
    from habitus.udfs.synth.visits import Population

    with output.progress():
        spark = choose(engine, stored=[out]).start().spark
        log.info("Generating %s", kind.value)
        rows = generate.write(spark, kind.value, Population(users, days, seed), out)
    output.say(
        f"Wrote {rows:,} {kind.value} of {people(users)} over {counted(days, 'day')} to {out}."
    )


def demo(
    out: Annotated[
        str, typer.Option(metavar="DIR", help="The folder for the lake and the report.")
    ] = "habitus-demo",
    users: Users = 2000,
    days: Days = 84,
    seed: Seed = 0,
    engine: EngineOption = None,
) -> None:
    """Generate a synthetic city, run every job on it, and write a report."""
    from habitus.ingest.load import ingest
    from habitus.synth import generate
    from habitus.synth.districts import write_districts
    from habitus.udfs.synth.visits import Population

    population, folder = Population(users, days, seed), on_this_disk(out) or Path()
    with output.progress():
        lake = open_lake(f"{out}/lake", engine, must_exist=False)
    with compiling_ahead(lake.engine):
        for kind in ("visits", "encounters", "usage", "users"):
            with output.progress():
                rows = generate.generate(lake.spark, kind, population)
                run = ingest(lake, kind, rows, make_options(kind), Span(), is_synthetic=True)
            output.say_run(kind, run)
        write_districts(districts := folder / "districts.geojson")
        by_district = make_settings(JOBS.sections, {"movement.zones": str(districts)})
        run_and_print(lake, [], by_district, Selection())
        by_ticket = make_settings(JOBS.sections, {"compare.by": "ticket"})
        run_and_print(lake, ["compare"], by_ticket, Selection())
    report.write(lake, folder / "report.html")
