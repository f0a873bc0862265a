"""What chance may know of a contact log: when there was data, and roughly how much."""

import numpy as np
import pandas as pd

from habitus.native.encounters.chance import Odds
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import is_weekend

# A snapshot is compared with this many others of its stratum, half on each side.
_NEIGHBOURS = 10
# The share of the search that goes to a period of a week, where snapshots have one.
_WEEK_SHARE = 0.5


def odds_of(volume: Ints, first_day: int, hours: int, max_period: int) -> Odds:
    """From the rows that touch each snapshot of so many hours, from midnight of `first_day`.

    A stratum is weekdays or weekends, at one time of day. A snapshot weighs as much as the median
    one around it, so that a busy Monday stays a finding, unless it has under half as many rows.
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
    """Short periods and the week are the likeliest to be real, so they pay least for the search."""
    periods = np.arange(1, max_period + 1)
    shares = (1 - _WEEK_SHARE) / periods / (1 / periods).sum()
    shares += _WEEK_SHARE * (periods * hours == 7 * 24)
    search: Floats = shares / shares.sum()
    return search
