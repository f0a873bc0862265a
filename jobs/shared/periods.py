"""Cuts the data into periods whose boundaries stay where a lake's earlier runs put them."""

from datetime import date

from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.periods import Periods, PeriodSettings, cut_periods
from habitus.pipeline.context import Context


def anchored_periods(
    first: date, last: date, settings: PeriodSettings, context: Context, memory_key: str
) -> Periods | None:
    """The periods of the data from `first` to `last`, or None if it is too short for one.

    The first run saves the day on which its periods start, the *anchor*, under `memory_key`. Later
    runs align their periods with that day.
    """
    saved = context.memory.get(memory_key)
    anchor = date.fromisoformat(saved) if saved else None
    # An anchor long before the data was set by a stray date, or by rows that have gone since.
    if anchor and (first - anchor).days > context.settings[TrajectorySettings].stray_gap_days:
        anchor = None
    periods = cut_periods(first, last, settings, anchor)
    context.notes.append(periods.describe(first, last))
    if periods.count and not anchor and not settings.start:
        context.remembered[memory_key] = periods.start.isoformat()
    return periods if periods.count else None
