"""Finds and opens input files. Those on this disk are read by Python alone, on either engine."""

import glob
import io
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from habitus.model.errors import HabitusError
from habitus.model.paths import is_by_product, is_hidden, literal, without_file_scheme

# The column that says which file a row came from, as a URI.
URI = "habitus uri"
BUFFER_BYTES = 2**16
_CHOICES = re.compile(r"(?<!\\)\{((?:\\.|[^{}\\])*)\}")

# Files, each with the names that lead to it from what a glob matched.
type Listed = list[tuple[str, tuple[str, ...]]]


class Files:
    """The files on this disk. As Spark requires, executors see them at the same paths."""

    # Whether executors have to read these files through the engine, as Python cannot open them.
    is_remote = False
    opened_at_once = 1

    def list_files(self, pattern: str) -> list[str] | None:
        """The files at or below one of Hadoop's globs, or None if it matches nothing.

        Those that a dot or an underscore hides are not listed, unless the glob is their own name.
        """
        if (found := self._listed(pattern)) is None:
            return None
        if len(found) == 1 and literal(found[0][0]) == without_file_scheme(pattern):
            return [found[0][0]]
        return sorted({file for file, names in found if not any(map(is_hidden, names))})

    def hidden_files(self, path: str) -> list[str]:
        """The files at or below a path or a glob that are not listed, and that a user may miss."""
        return missable(self._listed(literal(path)) or self._listed(path) or [])

    def has_delta_log(self, folder: str) -> bool:
        """Whether Delta has begun a table in `folder`, even one with no commit yet."""
        return Path(without_file_scheme(folder), "_delta_log").is_dir()

    def open(self, path: str) -> io.BufferedReader:
        if not Path(path).is_file():  # It is read twice, which a pipe cannot be.
            raise HabitusError(f"{path} is a pipe, a device or a broken link; give a plain file.")
        return Path(path).open("rb", BUFFER_BYTES)  # type: ignore[return-value]

    def _listed(self, pattern: str) -> Listed | None:
        """All the files at or below a glob's matches; None if it has no match."""
        matches = _matches(pattern)
        return list(_walk(matches)) if matches else None


class RemoteFiles(Files, ABC):
    """Files that only the engine reaches. `open` is slow, and is for their first bytes."""

    is_remote = True
    # Opening a remote file is mostly waiting.
    opened_at_once = 16

    @abstractmethod
    def read_whole(self, paths: list[str]) -> DataFrame:
        """Columns URI and content, with one row for each file."""

    @abstractmethod
    def read_lines(self, paths: list[str]) -> DataFrame:
        """Columns URI, start, end and line (bytes). Compressed files are told by their endings.

        The lines of each part of a file, from byte `start` up to `end`, stay together and in order.
        The last part has no `end`.
        """

    @abstractmethod
    def read_parquet(self, paths: list[str], schema: StructType) -> DataFrame:
        """Column URI, and those of `schema`."""


def missable(files: Iterable[tuple[str, tuple[str, ...]]]) -> list[str]:
    """The hidden files that may hold data, unlike `_SUCCESS` or `.DS_Store`."""
    hidden = (each for each in files if any(map(is_hidden, each[1])))
    return sorted({file for file, names in hidden if not any(map(is_by_product, names))})


def _matches(pattern: str) -> list[Path]:
    globs = python_globs(without_file_scheme(pattern))
    return [Path(match) for each in globs for match in glob.glob(each)]  # noqa: PTH207


def python_globs(pattern: str) -> Iterator[str]:
    """Translate a Hadoop glob, which also has {a,b}, [^a] and backslashes, into Python globs."""
    if choices := _CHOICES.search(pattern):
        for choice in choices[1].split(","):
            yield from python_globs(pattern[: choices.start()] + choice + pattern[choices.end() :])
    else:
        yield re.sub(
            r"\\(.)|\[\^", lambda found: glob.escape(found[1]) if found[1] else "[!", pattern
        )


def _refuse(error: OSError) -> None:
    raise HabitusError(f"The folder {error.filename} cannot be listed: {error.strerror}.")


def _walk(matches: list[Path]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each file, and the names that lead to it from its match."""
    for match in matches:
        if not match.is_dir():
            yield str(match), (match.name,)
            continue
        for folder, subfolders, names in os.walk(match, onerror=_refuse, followlinks=True):
            subfolders[:] = [name for name in subfolders if not is_by_product(name)]
            above = Path(folder).relative_to(match).parts
            yield from ((f"{folder}/{name}", (*above, name)) for name in names)
