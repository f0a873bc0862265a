"""The commands, and how their errors reach the user."""

import io
import sys
from typing import Annotated

import typer

from habitus import __version__
from habitus.cli import ingest, jobs, output, synth, tables
from habitus.errors import HabitusError
from habitus.jobs.registry import JOBS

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
app.command("run", help="Run every job whose input exists, in one Spark session.")(
    jobs.job_command(None)
)
for job in JOBS.values():
    app.command(job.name, help=job.purpose)(jobs.job_command(job))
app.command()(tables.show)
app.command()(tables.export)
app.command()(jobs.settings)


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. A user's mistake is one sentence, with no stack trace."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="habitus")
    except HabitusError as error:
        output.complain(str(error))
        sys.exit(error.exit_code)
