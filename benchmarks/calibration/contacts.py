"""Encounters with no structure in time, and with weekly meetings planted."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.calibration import nuisance

_PEOPLE, _PAIRS, _CIRCLES = 150, 500, 40


def _table(groups: np.ndarray, group: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """A row for each two members of each meeting."""
    time = nuisance.clock(second)
    return pd.concat(
        pd.DataFrame(
            {"user_a": a[group].astype(str), "user_b": b[group].astype(str), "time": time}
        ).assign(end_time=time + pd.Timedelta(minutes=20))
        for a, b in combinations(groups.T, 2)
    )


def _meetings(seed: int, weekly_circles: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    calendar, parts = nuisance.calendar(rng, _PEOPLE), []

    def drawn(count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        groups = np.argsort(rng.random((count, _PEOPLE)))[:, :size]
        return groups, calendar.presence[groups].min(axis=1)

    for count, size in (_PAIRS, 2), (_CIRCLES, 4):
        groups, presence = drawn(count, size)
        pace = calendar.pace[groups].mean(axis=1) * rng.lognormal(-1.5, 1, count)
        parts.append(_table(groups, *nuisance.events(rng, pace[:, None] * presence)))
    if weekly_circles:
        groups, presence = drawn(weekly_circles, 3)
        parts.append(_table(groups, *nuisance.weekly(rng, presence)))
    return pd.concat(parts, ignore_index=True)


def chance_meetings(seed: int) -> pd.DataFrame:
    """Pairs and circles of four meet at random times, some seldom and some almost daily."""
    return _meetings(seed, weekly_circles=0)


def weekly_meetings(seed: int) -> pd.DataFrame:
    """Beside those, 60 trios meet every week for as long as all three are there."""
    return _meetings(seed, weekly_circles=60)
