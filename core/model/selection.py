"""A selection is the people and days that a job covers. A slice keeps such results by name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from habitus.model.errors import HabitusError, unknown
from habitus.model.span import Span

WEEKDAYS, WEEKENDS = KINDS_OF_DAY = "weekdays", "weekends"
# What `forget` stores in place of a run's `--where` condition, which may hold a user's id.
ERASED = "(erased by forget)"
_SLICE_NAME = r"[a-z0-9][a-z0-9_-]{0,39}"


@dataclass(frozen=True)
class Selection:
    """The options `--since`, `--until`, `--days` and `--where`. It is falsy if none is set."""

    span: Span = field(default_factory=Span)
    days: str | None = None
    where: str | None = None

    def __post_init__(self) -> None:
        if self.days not in (None, *KINDS_OF_DAY):
            raise unknown("kind of days", str(self.days), KINDS_OF_DAY)

    def __bool__(self) -> bool:
        return self.cuts_days or self.where is not None

    @property
    def cuts_days(self) -> bool:
        """Whether some days are left out, by a range of dates or by the kind of day."""
        return bool(self.span or self.days)

    def as_settings(self) -> dict[str, Any]:
        """The selection as entries of a run's settings. `of_settings` reads them back."""
        others = {"days": self.days, "where": self.where}
        dates = {"since": self.span.since, "until": self.span.until}
        return dates | {name: value for name, value in others.items() if value}

    @classmethod
    def of_settings(cls, settings: Mapping[str, Any]) -> Selection:
        ends = (settings.get(end) for end in ("since", "until"))
        span = Span(*(date.fromisoformat(end) if end else None for end in ends))
        return cls(span, settings.get("days"), settings.get("where"))

    def describe(self, *, with_predicate: bool = True) -> str:
        """A phrase to follow "the data", such as "on weekdays since 2024-01-08"."""
        people = f"where {self.where}" if with_predicate else "of some of the people"
        parts = (
            self.where and people,
            self.days and f"on {self.days}",
            self.span.since and f"since {self.span.since}",
            self.span.until and f"until {self.span.until}",
        )
        return " ".join(part for part in parts if isinstance(part, str))


def slice_name(typed: str | None) -> str | None:
    """The name from `--as`, checked and in lower case.

    It becomes part of folder names, and some file systems ignore case.
    """
    if typed is not None and not re.fullmatch(_SLICE_NAME, typed.lower()):
        raise HabitusError(
            f"A slice cannot be called {typed!r}; use up to 40 letters, digits, - and _."
        )
    return typed and typed.lower()


def in_slice(name: str | None, job_or_table: str) -> str:
    """The name of a job or table in a slice, as in `students.motifs`; unchanged for None."""
    return f"{name}.{job_or_table}" if name else job_or_table


def slice_of(job_or_table: str) -> tuple[str | None, str]:
    """Split `students.motifs` into its slice and its own name. The slice is None for `motifs`."""
    name, _, own = job_or_table.rpartition(".")
    return name or None, own
