"""`habitus run`, and one command for each job of the registry."""

from collections.abc import Callable, Sequence
from inspect import Signature, signature
from typing import TYPE_CHECKING, Annotated

import typer

from habitus.cli import output
from habitus.cli.options import (
    Assignments,
    Config,
    Days,
    EngineOption,
    Json,
    LakePath,
    Since,
    SliceName,
    Until,
    WhereUsers,
    open_lake,
    span_of,
)
from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError
from habitus.model.selection import Selection
from habitus.model.settings import Settings, declared, load_settings

if TYPE_CHECKING:
    from habitus.lake.lake import Lake


def run_and_print(
    lake: Lake,
    names: Sequence[str],
    settings: Settings,
    selection: Selection,
    scope: str | None = None,
    *,
    force: bool = False,
) -> None:
    """Run the named jobs or all that can, and print what each finds."""
    from habitus.pipeline.runner import run_jobs

    outcomes = run_jobs(lake, JOBS, names, settings, selection, scope, force=force)
    while True:
        with output.progress():
            job, run = next(outcomes, (None, None))
        if job is None or run is None:
            return
        if not isinstance(run, HabitusError):
            state = "unchanged, so not run again" if run.unchanged else f"{run.duration_s:.1f} s"
            output.say_run(f"{run.job} ({state})", run)
        elif len(names) != 1:
            output.say(f"{job.name} (not run)", [str(run)])


def job_command(*names: str) -> Callable[..., None]:
    """Build the command for the named job, or with no name the command `run`.

    Only `run` has the argument JOB, and only `compare` has `--by`.
    """

    def command(
        lake: LakePath,
        jobs: Annotated[
            list[str] | None, typer.Argument(metavar="JOB", help="Only these jobs.")
        ] = None,
        by: Annotated[
            str | None,
            typer.Option(metavar="ATTRIBUTE|profile|weekend|DATE", help="What makes the groups."),
        ] = None,
        config: Config = None,
        assignments: Assignments = None,
        where: WhereUsers = None,
        days: Days = None,
        since: Since = None,
        until: Until = None,
        scope: SliceName = None,
        force: Annotated[
            bool, typer.Option("--force", help="Run even if nothing has changed.")
        ] = False,
        engine: EngineOption = None,
        json: Json = False,
    ) -> None:
        given = {"compare.by": by} if by else {}
        settings = load_settings(JOBS.sections, config, assignments or [], given)
        selection = Selection(span_of(since, until), days and days.value, where)
        with output.progress():
            opened = open_lake(lake, engine)
        run_and_print(opened, jobs or names, settings, selection, scope, force=force)

    lacks = {"by": names != ("compare",), "jobs": bool(names)}
    own = [each for each in signature(command).parameters.values() if not lacks.get(each.name)]
    command.__signature__ = Signature(own)  # type: ignore[attr-defined]
    return command


def settings(engine: EngineOption = None) -> None:
    """List every setting with its default."""
    rows = ((name, field.default, field.description) for name, field in declared(JOBS.sections))
    output.print_table(
        ["setting", "default", "meaning"],
        ((n, list(d) if isinstance(d, dict) else d, m) for n, d, m in rows),
    )
