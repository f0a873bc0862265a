"""Cuts a range of days into periods. Regularity compares the windows (say, weeks) of a period."""

from dataclasses import dataclass
from datetime import date, timedelta

from pydantic import Field

from habitus.model.settings import Section
from habitus.model.units import EPOCH
from habitus.model.wording import counted


class PeriodSettings(Section):
    window_days: int = Field(default=7, ge=1, le=366)
    """The length of the windows that are compared: 7 for weekly habits, 1 for daily ones."""
    windows: int = Field(default=4, ge=2, le=64)
    """Windows in a period."""
    start: date | None = None
    """The first day of the first period; unset, the first day of the data."""


@dataclass(frozen=True)
class Periods:
    """`count` consecutive periods from `start`, each of `windows` windows."""

    start: date
    count: int
    windows: int
    window_days: int

    @property
    def days(self) -> int:
        """The length of one period, in days."""
        return self.windows * self.window_days

    @property
    def day_numbers(self) -> range:
        """The days of all the periods, as days since 1970-01-01."""
        first = (self.start - EPOCH).days
        return range(first, first + self.count * self.days)

    def describe(self, first: date, last: date) -> str:
        """A sentence on how the periods cover data from `first` to `last`, or why none fits."""
        if not self.count:
            return (
                f"Regularity needs two whole windows of {counted(self.window_days, 'day')} "
                f"(regularity.window_days), but from {self.start} the data ends on {last}."
            )
        before = max((self.start - first).days, 0)
        after = (last - self.start).days + 1 - self.count * self.days
        return (
            f"Periods: {self.count} of {self.windows} × {counted(self.window_days, 'day')} from "
            f"{self.start}; {counted(before, 'day')} of data before them and {after} after them "
            "fall outside."
        )


def cut_periods(
    first: date, last: date, settings: PeriodSettings, anchor: date | None = None
) -> Periods:
    """The whole periods in data from `first` to `last`.

    If no whole period fits but two windows do, the result is one shorter period.

    `anchor` is the day on which an earlier run's periods began. Older data that arrives later adds
    whole periods before the anchor, so the existing periods keep their boundaries.
    """
    start = settings.start or first
    if anchor and not settings.start:
        length = settings.windows * settings.window_days
        start = anchor - timedelta(max((anchor - first).days, 0) // length * length)
    whole_windows = max(((last - start).days + 1) // settings.window_days, 0)
    if 2 <= whole_windows < settings.windows:
        return Periods(start, 1, whole_windows, settings.window_days)
    return Periods(start, whole_windows // settings.windows, settings.windows, settings.window_days)
