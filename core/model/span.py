"""A range of local dates, as `--since` and `--until` give it."""

from dataclasses import dataclass
from datetime import date

from habitus.model.errors import HabitusError
from habitus.model.units import EPOCH


@dataclass(frozen=True)
class Span:
    """A range of dates with both ends included. An end that is None is open."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise HabitusError(f"--since {self.since} is after --until {self.until}; swap them.")

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    @property
    def day_numbers(self) -> tuple[int, int]:
        """The first and the last day, as days since 1970-01-01."""
        return ((self.since or date.min) - EPOCH).days, ((self.until or date.max) - EPOCH).days
