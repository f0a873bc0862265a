"""Lists local files by the globs that Spark takes."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from habitus.model.paths import literal, without_file_scheme

_CHOICES = re.compile(r"(?<!\\)\{((?:\\.|[^{}\\])*)\}")
# What Spark and Hadoop write beside data files.
_MARKERS = re.compile(r"_(SUCCESS|(common_)?metadata|(started|committed)_.*|delta_log|temporary)")


def list_files(pattern: str) -> list[str] | None:
    """The files at or below a glob, without hidden ones; None if it matches nothing."""
    if not (matches := _matches(pattern)):
        return None
    return sorted({file for file, hidden in _walk(matches) if not hidden})


def underscored_files(path: str) -> list[str]:
    """The files at or below a path or a glob that are hidden by an underscore, markers aside."""
    matches = _matches(literal(path)) or _matches(path)
    return sorted({file for file, hidden in _walk(matches) if hidden})


def _matches(pattern: str) -> list[Path]:
    globs = _expanded(without_file_scheme(pattern))
    return [Path(match) for each in globs for match in glob.glob(each)]  # noqa: PTH207


def _expanded(pattern: str) -> Iterator[str]:
    """Python's globs for one of Hadoop's, which also has {a,b}, [^a] and backslashes."""
    if choices := _CHOICES.search(pattern):
        for choice in choices[1].split(","):
            yield from _expanded(pattern[: choices.start()] + choice + pattern[choices.end() :])
    else:
        yield re.sub(
            r"\\(.)|\[\^", lambda found: glob.escape(found[1]) if found[1] else "[!", pattern
        )


def _walk(matches: list[Path]) -> Iterator[tuple[str, bool]]:
    """Each file, and whether an underscore hides it or its folder. Dotted names are passed over."""

    def counts(name: str) -> bool:
        return not (name.startswith(".") or _MARKERS.fullmatch(name))

    def hides(name: str) -> bool:
        return name.startswith("_") and "=" not in name

    for match in matches:
        if not match.is_dir() and counts(match.name):
            yield str(match), hides(match.name)
        for folder, subfolders, names in os.walk(match, followlinks=True):
            subfolders[:] = filter(counts, subfolders)
            hidden = any(map(hides, Path(folder).relative_to(match).parts))
            yield from (
                (f"{folder}/{name}", hidden or hides(name)) for name in filter(counts, names)
            )
