"""The null model of PECs: how likely a meeting is in each snapshot, from the volume of data."""

import numpy as np
import pandas as pd

from habitus.native.encounters.chance import Odds
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import is_weekend

# A snapshot is compared with this many others of its stratum, half on each side.
_NEIGHBOURS = 10
# Every period is tried, so they share the allowed error. This much of it goes to the week.
_WEEK_SHARE = 0.5


def odds_of(volume: Ints, first_day: int, hours: int, max_period: int) -> Odds:
    """Weigh each snapshot. `volume` has the rows in each, of `hours` from midnight of `first_day`.

    Snapshots are compared within a stratum: weekdays or weekends, at one time of day. A snapshot's
    weight is the median volume of its neighbours there, so that people who always meet on Mondays
    are not explained away by Mondays being busy. In an outage it is at most twice its own volume.
    """
    day, hour = np.divmod(np.arange(len(volume)) * hours, 24)
    kind = 2 * hour + is_weekend(first_day + day) if hours <= 24 else np.zeros_like(day)
    stratum, weight = np.unique(kind, return_inverse=True)[1], np.zeros(len(volume))
    for each in range(stratum.max() + 1):
        own = (stratum == each) & (volume > 0)
        usual = pd.Series(volume[own]).rolling(_NEIGHBOURS + 1, 1, center=True).median()
        weight[own] = np.minimum(usual, 2 * volume[own])
    before = np.zeros((len(volume) + 1, stratum.max() + 1, 2))
    before[1 + np.arange(len(volume)), stratum] = np.column_stack([weight, volume > 0])
    return Odds(stratum, weight, before.cumsum(axis=0), _search(hours, max_period))


def _search(hours: int, max_period: int) -> Floats:
    """Each period's share of the allowed error. The week and short periods get the most."""
    periods = np.arange(1, max_period + 1)
    shares = (1 - _WEEK_SHARE) / periods / (1 / periods).sum()
    shares += _WEEK_SHARE * (periods * hours == 7 * 24)
    search: Floats = shares / shares.sum()
    return search
