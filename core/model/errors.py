"""The exceptions that a user's mistake raises: `HabitusError` and its subclasses."""

from collections.abc import Iterable
from difflib import get_close_matches

_LISTED = 30


class HabitusError(Exception):
    """A fault in the input or the request. The message is a sentence that gives the fix."""

    exit_code = 2


def unknown(what: str, name: str, known: Iterable[str], if_none: str = "") -> HabitusError:
    """The error for a name that does not exist, suggesting the nearest of the `known` names.

    `what` is the kind of thing, such as "column". `if_none` is the advice when `known` is empty.
    """
    choices = sorted(known)
    ending = [choice for choice in choices if choice.lower().endswith(name.lower())]
    nearest = ending or get_close_matches(name, choices, n=1)
    if nearest:
        fix = f"did you mean {nearest[0]!r}?"
    elif not choices:
        fix = f"{if_none or 'there is none at all'}."
    else:
        fix = f"choose from {', '.join(choices[:_LISTED])}{', …' if choices[_LISTED:] else '.'}"
    return HabitusError(f"There is no {what} {name!r}; {fix}")


class NoInputError(HabitusError):
    """There is no input to work on. Its own exit code lets a scheduler skip the task."""

    exit_code = 66


def missing_path(path: str) -> NoInputError:
    return NoInputError(f"There is no file or folder {path}; check the path.")


def missing_lake(path: str) -> NoInputError:
    return NoInputError(f"There is no lake at {path}; make one with `habitus ingest`.")


class BusyLakeError(HabitusError):
    """Another writer changed the lake first. Nothing is lost, and the command can be rerun."""

    exit_code = 75

    def __str__(self) -> str:
        return f"Another habitus wrote to {self.args[0]} at the same time; run this command again."


def foreign_folder(path: str) -> HabitusError:
    return HabitusError(f"{path} is not a habitus table; move it, or use another --lake.")
