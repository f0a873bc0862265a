"""Tests which motifs are commoner than the frequencies of their single steps would explain."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from habitus.jobs.motifs.days import Tallies
from habitus.jobs.motifs.expectation import chain_of
from habitus.jobs.shared.samples import sample_of_histories
from habitus.jobs.shared.statistics import adjusted, p_of_gain, ratio_of
from habitus.model.findings import LEVEL, Evidence
from habitus.native.shared.jit import Flags
from habitus.pipeline.context import Context
from habitus.udfs.motifs.chance import surpluses, with_own_steps_dealt, with_steps_drawn
from habitus.udfs.motifs.counting import day_counts, days_with

BEYOND_STEPS = "motifs.beyond_steps"
_RATIO_THAT_MATTERS = 1.1
# Chance days are made by reshuffling each user's own steps among their days. If that changes less
# than this share of the days of three activities or more, they are drawn from a Markov chain of all
# users' steps instead.
_LEAST_CHANGED = 0.1
# Sets of chance days are drawn up to _DRAWN_VISITS visits in all: at least one set, and at most
# _MOST_DRAWS.
_DRAWN_VISITS, _MOST_DRAWS = 1_000_000, 8


def beyond_chance(
    days_by_user: DataFrame, motifs: pd.DataFrame, tallies: Tallies, context: Context
) -> Flags:
    """Whether each motif is beyond chance. Only motifs of two edges or more are tested.

    The evidence for the finding is recorded for one motif. Of those beyond chance, it is the one
    with the most days above chance, with sequential motifs preferred.
    """
    seed, marks = context.settings.seed, np.zeros(len(motifs), bool)
    is_tested = (motifs["topology"] != "AB").to_numpy()
    if not (sample := sample_of_histories(days_by_user, seed)):
        return marks
    users, longer = sample.users, motifs[is_tested]
    if longer.empty:
        context.evidence[BEYOND_STEPS] = Evidence(0, 0, 0, 0, len(users), 1, matters=False)
        return marks
    repeats = range(int(np.clip(_DRAWN_VISITS // users["visits"].sum().as_py(), 1, _MOST_DRAWS)))
    dealt = [with_own_steps_dealt(users, seed, repeat) for repeat in repeats]
    by_chance = [draw for draw, _ in dealt]
    if dealt[0][1] < _LEAST_CHANGED:
        by_chance = [with_steps_drawn(users, chain_of(tallies), seed, each) for each in repeats]
    keys = longer["candidate"].to_numpy()
    days, chance_days, squares = surpluses(users, by_chance, keys)
    # The p-value is doubled because these motifs were selected for being common: selecting on the
    # shuffled days would have given as many other motifs.
    p_values = adjusted(2 * p_of_gain(days - chance_days, squares))
    matters = (days >= _RATIO_THAT_MATTERS * chance_days) & (longer["lift"].to_numpy() > 1)
    marks[is_tested] = is_marked = matters & (p_values <= LEVEL)

    clearness = (days - chance_days) / np.sqrt(np.maximum(squares, 1))
    surplus = is_marked * (days - chance_days)
    best = np.lexsort([clearness, surplus, is_marked & longer["sequential"], matters])[-1]
    held, lived = days_with(users, keys[[best]]).toarray()[:, 0], day_counts(users)
    context.evidence[BEYOND_STEPS] = Evidence(
        *ratio_of(held, lived),
        chance=chance_days[best] / lived.sum(),
        people=len(users),
        p_value=p_values[best],
        matters=bool(matters[best]),
        sampled=sample.is_partial,
        subject=longer["motif"].iloc[best],
    )
    return marks
