"""The commands, and how their errors reach the user."""

import io
import os
import re
import sys
from typing import Annotated

import typer

from habitus import __version__
from habitus.cli import ingest, jobs, output, report, synth, tables, upkeep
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
app.command()(report.report)
app.command()(tables.show)
app.command()(tables.export)
app.command()(upkeep.forget)
app.command()(upkeep.vacuum)
app.command()(jobs.settings)


def _spark_failure(error: Exception) -> str | None:
    """The first line of each cause of a failure inside Spark; None for any other exception."""
    if type(error).__module__.partition(".")[0] not in ("pyspark", "py4j") or os.environ.get(
        "HABITUS_DEBUG"
    ):
        return None
    causes = re.findall(
        r"^(?:Caused by)?:? ?[\w.$]*(?:Exception|Error): (.+)", str(error), re.MULTILINE
    )
    told = (
        " ".join(dict.fromkeys(cause[:400] for cause in causes[:1] + causes[-1:]))
        or str(error).partition("\n")[0]
    )
    return (
        "Spark failed, and the lake's last whole results stay in force (HABITUS_DEBUG=1 shows "
        f"more): {told}"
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
        if not (message := _spark_failure(error)):
            output.collected = None
            raise
        sys.exit(1)
    finally:
        output.finish(message)
