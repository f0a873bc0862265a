"""`habitus forget` and `habitus vacuum`."""

from typing import Annotated

import typer

from habitus.cli import output
from habitus.cli.options import EngineOption, Json, LakePath, open_lake
from habitus.lake.runs import KEEP_HOURS


def forget(
    users: Annotated[list[str], typer.Argument(help="The users' ids.")],
    lake: LakePath,
    lift: Annotated[
        bool, typer.Option("--lift", help="Let these forgotten people's rows be ingested again.")
    ] = False,
    engine: EngineOption = None,
    json: Json = False,
) -> None:
    """Remove people from every table and old version, and keep them out of later ingests."""
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import forget as people

        outcome = (people.lift if lift else people.forget)(opened, users)
    if outcome.run:
        output.say_run(outcome.run.job, outcome.run)
    if outcome.unmatched:
        raise outcome.unmatched


def vacuum(
    lake: LakePath,
    keep_hours: Annotated[
        int,
        typer.Option(
            min=0,
            help="Leave versions replaced more recently. Use 0 only if nothing else is running.",
        ),
    ] = KEEP_HOURS,
    engine: EngineOption = None,
) -> None:
    """Join small files, and delete the files of old table versions."""
    with output.progress():
        opened = open_lake(lake, engine)

        from habitus.lake import upkeep

        lines = upkeep.vacuum(opened, keep_hours)
    output.say("vacuum", lines)
