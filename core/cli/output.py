"""What the user sees: progress on standard error, results on standard output.

Everything is printed as plain text, so that no value in the data can act as markup or as a
terminal's control code.
"""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from habitus.lake.runs import Run

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UNBOUNDED_WIDTH = 10_000

# With `--json`, what will be printed at the end.
collected: dict[str, Any] | None = None


def _console(*, stderr: bool = False) -> Console:
    """A terminal wraps at its edge; a pipe or a log gets whole lines."""
    console = Console(stderr=stderr, highlight=False)
    return console if console.is_terminal else Console(stderr=stderr, width=_UNBOUNDED_WIDTH)


def _text(value: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], value), style)


def say_run(title: str, run: Run) -> None:
    """Print what a run did and found, or with `--json` collect the run for `finish`."""
    if collected is None:
        say(title, run.summary + run.private_notes)
    else:
        findings = [{"job": finding.job} | asdict(finding) for finding in run.findings]
        collected["runs"].append(
            asdict(run) | {"settings": json.loads(run.settings), "findings": findings}
        )


def finish(error: str | None) -> None:
    """End a command: print its error, if any, and the object that `--json` asked for."""
    global collected
    if error:
        _console(stderr=True).print(Text("Error: ", "bold red") + _text(error), soft_wrap=True)
    if collected is not None:
        print(json.dumps(collected | {"error": error}, default=datetime.isoformat))
    collected = None


def say(title: str, lines: Iterable[str] = ()) -> None:
    """Print a heading and its sentences. With `--json`, they go to standard error."""
    console = _console(stderr=collected is not None)
    console.print(_text(title, "bold"))
    for line in lines:
        console.print(Padding.indent(_text(line), 2))


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.6g}"
        case datetime():
            return value.isoformat(" ").replace("+00:00", "Z")
        case list() if len(value) > 8:
            return f"{_cell(value[:8])}, … ({len(value):,})"
        case list() | tuple():
            return ", ".join(map(_cell, value))
        case dict():
            return "–".join(map(_cell, value.values()))
        case _:
            return str(value)


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(_text(name), overflow="fold")
    for row in rows:
        table.add_row(*(_text(_cell(value)) for value in row))
    _console(stderr=collected is not None).print(table)


@contextmanager
def progress() -> Iterator[None]:
    """Show the steps that the block logs: in a spinner on a terminal, or else one per line."""
    console, log = _console(stderr=True), logging.getLogger("habitus")
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    spinner = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = spinner.add_task("")

    class Steps(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            spinner.update(task, description=record.getMessage(), refresh=True)
            if spinner.disable:
                console.print(_text(f"{record.getMessage()}..."))

    handler = Steps()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    spinner.start()
    try:
        yield
    finally:
        if not spinner.disable:
            spinner.stop()
        log.removeHandler(handler)
