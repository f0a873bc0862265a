"""Usage records with no groups of people, and with three planted."""

import numpy as np
import pandas as pd

from benchmarks.calibration import nuisance

_PEOPLE, _SERVICES = 120, 10


def _records(seed: int, own_share: float) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    calendar = nuisance.calendar(rng, _PEOPLE)
    user, second = nuisance.events(rng, 8 * calendar.pace[:, None] * calendar.presence)
    common = nuisance.ranks(rng, len(user), _SERVICES)
    service = np.where(rng.random(len(user)) < own_share, _SERVICES - 1 - user % 3, common)
    return pd.DataFrame(
        {
            "user_id": user.astype(str),
            "time": nuisance.clock(second),
            "service": service.astype(str),
            "count": rng.lognormal(3.5, 0.8, len(user)).astype(int) + 1,
        }
    )


def same_services(seed: int) -> pd.DataFrame:
    """Everyone draws from the same services in the same way, in bursts of any size."""
    return _records(seed, own_share=0)


def three_tastes(seed: int) -> pd.DataFrame:
    """A quarter of a person's records are of the service that their group prefers."""
    return _records(seed, own_share=0.25)
