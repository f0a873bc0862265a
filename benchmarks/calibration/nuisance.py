"""What real records have even when they hold no structure. Every data set here has all of it.

That is a daily cycle, quiet weekends, a heavy tail of activity, outages, and short histories
beside long ones.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DAYS = 84
_OUTAGES = [16, 45, 46, 47, 66]
MONDAY = pd.Timestamp("2024-01-01")
# The relative number of events in each hour of a weekday. Weekends run two hours later.
_HOURLY = np.array(
    [2, 1, 1, 1, 1, 2, 5, 12, 18, 12, 9, 11, 16, 14, 10, 10, 13, 18, 17, 13, 9, 7, 5, 3]
)


@dataclass(frozen=True)
class Calendar:
    """How active each of some people is, and how likely they are to be seen on each day."""

    pace: np.ndarray
    presence: np.ndarray  # (person, day)


def calendar(rng: np.random.Generator, people: int) -> Calendar:
    day = np.arange(DAYS)
    is_short = rng.random(people) < 0.3
    length = np.where(is_short, rng.integers(3, 15, people), rng.integers(56, DAYS + 1, people))
    first = rng.integers(0, DAYS - length + 1)[:, None]
    presence = ((first <= day) & (day < first + length[:, None])) * np.where(day % 7 < 5, 1, 0.6)
    presence[:, _OUTAGES] = 0
    return Calendar(rng.lognormal(-0.32, 0.8, people), presence)


def events(rng: np.random.Generator, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the second of each event, in order, from the expected (row, day) counts."""
    counts = rng.poisson(rates).ravel()
    row, day = np.divmod(np.repeat(np.arange(len(counts)), counts), DAYS)
    hour = (rng.choice(24, len(day), p=_HOURLY / _HOURLY.sum()) + 2 * (day % 7 >= 5)) % 24
    second = (24 * day + hour) * 3600 + rng.integers(3600, size=len(day))
    order = np.lexsort([second, row])
    return row[order], second[order]


def weekly(rng: np.random.Generator, presence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `events`, for an appointment that each row keeps every week, give or take minutes."""
    weekday, hour = rng.integers(5, size=len(presence)), rng.integers(8, 20, len(presence))
    row, day = np.nonzero((presence > 0) & (np.arange(DAYS) % 7 == weekday[:, None]))
    return row, (24 * day + hour[row]) * 3600 + rng.integers(600, size=len(day))


def ranks(rng: np.random.Generator, count: int, choices: int, slope: float = 1) -> np.ndarray:
    """Draws from 0 up to `choices`, of which the first are the commonest, by Zipf's law."""
    weights = np.arange(1, choices + 1.0) ** -slope
    return rng.choice(choices, count, p=weights / weights.sum())


def clock(second: np.ndarray) -> pd.DatetimeIndex:
    return (MONDAY + pd.to_timedelta(second, unit="s")).as_unit("us")
