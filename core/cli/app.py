"""The commands, and how their errors reach the user."""

import io
import os
import sys
from typing import Annotated

import typer

from habitus import __version__
from habitus.cli import ingest, jobs, output, report, synth, tables, upkeep
from habitus.engine.failures import describe_failure
from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError

app = typer.Typer(
    help="Patterns of human behaviour, from raw records to Delta tables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"habitus {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


app.command()(synth.demo)
app.command()(synth.synth)
app.command()(ingest.ingest)
app.command("run", help="Run every job whose input exists.")(jobs.job_command())
for job in JOBS.values():
    app.command(job.name, help=job.purpose)(jobs.job_command(job.name))
app.command()(report.report)
app.command()(tables.show)
app.command()(tables.export)
app.command()(tables.publish)
app.command()(tables.slices)
app.command()(upkeep.forget)
app.command()(upkeep.vacuum)
app.command()(jobs.settings)


def _failure(error: Exception) -> str | None:
    """One line for a failure of the engine or the storage; None for any other exception."""
    if os.environ.get("HABITUS_DEBUG") or not (cause := describe_failure(error)):
        return None
    return (
        "The engine or the storage failed; the lake's last complete results are intact "
        f"(HABITUS_DEBUG=1 shows more): {cause}"
    )


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. A user's mistake is one sentence, with no stack trace."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    message = None
    try:
        app(arguments, prog_name="habitus")
    except HabitusError as error:
        message = str(error)
        sys.exit(error.exit_code)
    except Exception as error:
        if not (message := _failure(error)):
            output.collected = None
            raise
        sys.exit(1)
    finally:
        output.finish(message)
