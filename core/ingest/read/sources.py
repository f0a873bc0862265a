"""Finds the files behind the paths that a user gave, and tells text from tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import PurePosixPath

from habitus.engine.base import Files
from habitus.model.errors import HabitusError, NoInputError, missing_path
from habitus.model.paths import absolute, literal, without_file_scheme

# The driver holds a few kilobytes for each.
MAX_FILES = 250_000
_PARQUET = re.compile(r"\.(parquet|parq|pq)$", re.IGNORECASE)
_NOT_DATA = re.compile(r"(readme|licen[cs]e|thumbs\.db|desktop\.ini)|.*\.(md|pdf)$", re.IGNORECASE)
_UNREADABLE = {
    ".xlsx": "save the sheet as CSV",
    ".xls": "save the sheet as CSV",
    ".ods": "save the sheet as CSV",
    ".zip": "unpack it first",
    ".tar.gz": "unpack it first",
    ".tgz": "unpack it first",
}


@dataclass
class Sources:
    """Text files; Parquet files by the path that they were found under; and Delta tables."""

    text: list[str] = field(default_factory=list)
    parquet: dict[str, list[str]] = field(default_factory=dict)
    delta: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def find_sources(store: Files, paths: Iterable[str], name_pattern: str | None) -> Sources:
    """`name_pattern` picks among the files of folders and globs; a file named itself is read."""
    sources, seen = Sources(), set[str]()
    for given in paths:
        path = absolute(given)
        itself = [without_file_scheme(path)]
        # A name with brackets means itself where it exists, and is a glob otherwise.
        files = store.list_files(literal(path))
        if files is not None and files != itself and store.has_delta_log(path):
            sources.delta.append(path)
            continue
        if files is None and literal(path) != path:
            files = store.list_files(path)
        if files is None:
            raise missing_path(given)
        if files != itself:
            sources.left_out += store.hidden_files(path)
            chosen = [file for file in files if _wanted(PurePosixPath(file).name, name_pattern)]
            sources.left_out += sorted(set(files) - set(chosen))
            files = chosen
        if not files:
            raise NoInputError(
                f"{given} holds no data file{f' like {name_pattern}' if name_pattern else ''}; "
                "names that start with a dot or an underscore are not read."
            )
        if len(seen) + len(files) > MAX_FILES:
            raise HabitusError(
                f"The input has more than {MAX_FILES:,} files; ingest it a folder at a time."
            )
        for file in sorted(set(files) - seen):
            _require_readable(file)
            (
                sources.parquet.setdefault(path, []) if _PARQUET.search(file) else sources.text
            ).append(file)
        seen.update(files)
        _require_no_delta(store, sources.parquet.get(path, []))
    return sources


def _require_no_delta(store: Files, parquet: list[str]) -> None:
    """A Delta table's files hold its deleted rows too, so they are no plain Parquet."""
    for folder in {re.sub(r"(/[^/]+=[^/]*)*/[^/]+$", "", file) for file in parquet}:
        if store.has_delta_log(folder):
            raise HabitusError(f"{folder} is a Delta table; give it as a path of its own.")


def _wanted(name: str, pattern: str | None) -> bool:
    return fnmatch(name, pattern) if pattern else not _NOT_DATA.match(name)


def _require_readable(file: str) -> None:
    for ending, fix in _UNREADABLE.items():
        if file.lower().endswith(ending):
            raise HabitusError(f"habitus cannot read {file}; {fix}.")
