"""Gives a user to the rows of a source that has no user column."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from habitus.ingest.options import Options
from habitus.ingest.read.sources import Source
from habitus.model.errors import HabitusError


def with_users(sources: list[Source], options: Options) -> list[Source]:
    """The sources with `user` set from `--user` or `--user-from-filename`.

    With neither option, a single personal export, such as a GPX file, takes its file's name as the
    user.
    """
    if options.user:
        return [replace(source, user=options.user) for source in sources]
    if pattern := options.user_from_filename:
        return [replace(source, user=_user_in_name(source.path, pattern)) for source in sources]
    nameless = list(filter(_is_nameless, sources))
    if not nameless or "user" in options.map:
        return sources
    files = sorted({source.file.path for source in nameless if source.file})
    if len(files) > 1 or (
        len(nameless) > 1 and not all("takeout/" in each.path.lower() for each in nameless)
    ):
        raise HabitusError(
            f"{nameless[0].path} and {nameless[-1].path} do not say whose they are; give --user "
            "NAME if they are one person's, or else --user-from-filename."
        )
    user = PurePosixPath(files[0]).name.lstrip(".").partition(".")[0]
    return [replace(each, user=user) if _is_nameless(each) else each for each in sources]


def _is_nameless(source: Source) -> bool:
    return source.format.is_personal and "user" not in source.match.fields


def _user_in_name(file: str, pattern: str) -> str:
    """The pattern's first group, or else its whole match, in the file's name.

    A pattern that has a slash is searched for in the whole path.
    """
    match = re.search(pattern, file if "/" in pattern else PurePosixPath(file).name)
    if not match or not (user := match[1] if match.groups() else match[0]):
        raise HabitusError(
            f"--user-from-filename {pattern} finds no user in {file}; change the pattern, or pick "
            "files with --files."
        )
    return user
