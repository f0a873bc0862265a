"""Stray dates: a few rows long before or after the bulk of the data, as from an unset clock."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING

import numpy as np

from habitus.model.units import EPOCH
from habitus.model.wording import counted
from habitus.native.shared.jit import Ints

if TYPE_CHECKING:
    from habitus.jobs.trajectories.spec import TrajectorySettings


@dataclass(frozen=True)
class Bulk:
    """The first and last local day that are not stray, counted from 1970, and the stray rows."""

    first_day: int
    last_day: int
    stray_rows: int

    @property
    def dates(self) -> tuple[date, date]:
        return EPOCH + timedelta(self.first_day), EPOCH + timedelta(self.last_day)

    def describe(self, consequence: str) -> str:
        first, last = self.dates
        return (
            f"Stray dates: {counted(self.stray_rows, 'row lies', 'rows lie')} far outside {first} "
            f"to {last} (trajectories.stray_gap_days), and {consequence}."
        )


def bulk_of(day: Ints, rows: Ints, settings: TrajectorySettings) -> Bulk:
    """Find the span of the data without its stray dates. `rows[i]` rows fall on `day[i]`.

    There must be at least one day, and days may repeat. At each end of the data, the days beyond a
    gap of more than `stray_gap_days` empty days are stray if they hold less than `stray_share` of
    the rows.
    """
    gap_days, share = settings.stray_gap_days, settings.stray_share
    days, position = np.unique(day, return_inverse=True)
    up_to = np.bincount(position, rows).cumsum()
    before_gap, total = np.flatnonzero(np.diff(days) - 1 > gap_days), up_to[-1]
    first = before_gap[up_to[before_gap] < share * total].max(initial=-1) + 1
    last = before_gap[total - up_to[before_gap] < share * total].min(initial=len(days) - 1)
    inside = up_to[last] - (up_to[first - 1] if first else 0)
    return Bulk(int(days[first]), int(days[last]), int(total - inside))
