"""Tests whether visits are more regular than random times with the same daily cycle."""

import numpy as np
from pyspark.sql import DataFrame

from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.shared.samples import sample_of_histories
from habitus.jobs.shared.statistics import p_of_gains, ratio_of
from habitus.model.findings import Evidence
from habitus.model.periods import Periods
from habitus.pipeline.context import Context
from habitus.udfs.regularity import against_chance

TIMING = "regularity.timing"
_GAP_THAT_MATTERS = 0.03


def weigh_timing(users: DataFrame, periods: Periods, context: Context) -> None:
    """Run the test on a sample of the trajectories `users`; record the evidence in the context."""
    seed, settings = context.settings.seed, context.settings[RegularitySettings]
    if not (sample := sample_of_histories(users, seed)):
        return
    user, real, chance = against_chance(sample.users, periods, settings.min_window_visits, seed)
    if not len(user):
        return
    person = np.unique(user, return_inverse=True)[1]
    context.evidence[TIMING] = Evidence(
        *ratio_of(np.bincount(person, real), np.bincount(person)),
        chance=chance.mean(),
        people=int(person.max()) + 1,
        p_value=p_of_gains(np.bincount(person, chance - real) / np.sqrt(np.bincount(person))),
        matters=bool(chance.mean() - real.mean() >= _GAP_THAT_MATTERS),
        sampled=sample.is_partial,
    )
