"""`habitus run`, and one command for each job of the registry."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from habitus.cli import output
from habitus.cli.options import (
    Assignments,
    Config,
    Json,
    LakePath,
    Since,
    Until,
    open_lake,
    span_of,
)
from habitus.conf.defaults import Settings
from habitus.errors import HabitusError
from habitus.jobs.registry import Job
from habitus.settings import declared, load_settings
from habitus.span import Span

if TYPE_CHECKING:
    from habitus.lake.store import Lake


def run_jobs(lake: "Lake", only: Job | None, settings: Settings, span: Span) -> None:
    """Run one job or all that can, and print what each finds. One refusal stops no other job."""
    from habitus.runner import Runner

    refusals = []
    with Runner(lake, settings, span) as runner:
        for job in [only] if only else runner.runnable():
            try:
                with output.progress():
                    run = runner.run(job)
            except HabitusError as refusal:
                refusals.append(refusal)
                if not only:
                    output.say(f"{job.name} (not run)", [str(refusal)])
            else:
                state = (
                    "unchanged, so not run again" if run.unchanged else f"{run.duration_s:.1f} s"
                )
                output.say_run(f"{job.name} ({state})", run)
    if refusals:
        raise refusals[0]


def job_command(job: Job | None) -> Callable[..., None]:
    """The command for one job, or for all."""

    def command(
        lake: LakePath,
        config: Config = None,
        assignments: Assignments = None,
        since: Since = None,
        until: Until = None,
        json: Json = False,
    ) -> None:
        settings, span = load_settings(config, assignments or []), span_of(since, until)
        with output.progress():
            opened = open_lake(lake)
        run_jobs(opened, job, settings, span)

    return command


def settings() -> None:
    """List every setting with its default."""
    rows = ((name, field.default, field.description) for name, field in declared())
    output.print_table(
        ["setting", "default", "meaning"],
        ((n, list(d) if isinstance(d, dict) else d, m) for n, d, m in rows),
    )
