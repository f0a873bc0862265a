"""`habitus run`, and one command for each job of the registry."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import (
    Assignments,
    Config,
    EngineOption,
    Json,
    LakePath,
    Since,
    Until,
    open_lake,
    span_of,
)
from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError
from habitus.model.settings import Settings, declared, load_settings
from habitus.model.span import Span

if TYPE_CHECKING:
    from habitus.lake.lake import Lake


def run_and_print(
    lake: "Lake", names: Sequence[str], settings: Settings, span: Span, *, force: bool = False
) -> None:
    """Run the named jobs or all that can, and print what each finds."""
    from habitus.pipeline.runner import run_jobs

    outcomes = run_jobs(lake, JOBS, names, settings, span, force=force)
    while True:
        with output.progress():
            job, run = next(outcomes, (None, None))
        if job is None or run is None:
            return
        if not isinstance(run, HabitusError):
            state = "unchanged, so not run again" if run.unchanged else f"{run.duration_s:.1f} s"
            output.say_run(f"{job.name} ({state})", run)
        elif not names:
            output.say(f"{job.name} (not run)", [str(run)])


def job_command(*names: str) -> Callable[..., None]:
    """The command for one job, or with no name for all."""

    def command(
        lake: LakePath,
        config: Config = None,
        assignments: Assignments = None,
        since: Since = None,
        until: Until = None,
        force: Annotated[
            bool, typer.Option("--force", help="Run even if nothing has changed.")
        ] = False,
        engine: EngineOption = None,
        json: Json = False,
    ) -> None:
        settings = load_settings(JOBS.sections, config, assignments or [])
        span = span_of(since, until)
        with output.progress():
            opened = open_lake(lake, engine)
        run_and_print(opened, names, settings, span, force=force)

    return command


def settings(engine: EngineOption = None) -> None:
    """List every setting with its default."""
    rows = ((name, field.default, field.description) for name, field in declared(JOBS.sections))
    output.print_table(
        ["setting", "default", "meaning"],
        ((n, list(d) if isinstance(d, dict) else d, m) for n, d, m in rows),
    )
