"""Randomised versions of users' days, against which the real counts of motifs are tested.

Here `users` is a batch of `counting.user_days`, and a step is a move from one activity to the next.
"""

from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa

from habitus.native.motifs.shuffling import crossed_days
from habitus.native.shared.arrays import order_within
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.motifs.counting import STEP, days_with, manageable
from habitus.udfs.shared.arrow import as_binary, bounds_from, from_binary, owners, user_keys


def _with_steps(users: pa.RecordBatch, steps: Ints) -> pa.RecordBatch:
    sequences = as_binary(steps, from_binary(users["sequences"], STEP)[1])
    return users.set_column(users.column_names.index("sequences"), "sequences", sequences)


def with_own_steps_dealt(
    users: pa.RecordBatch, seed: int, repeat: int
) -> tuple[pa.RecordBatch, float]:
    """Shuffle each user's steps among their weekdays, and separately among their weekend days.

    Returns the shuffled batch, and the share of the days of three activities or more that changed.
    """
    steps, _ = from_binary(users["sequences"], STEP)
    lengths, user_bounds = from_binary(users["lengths"], np.int32)
    group = 2 * owners(user_bounds) + from_binary(users["weekends"], np.int8)[0]
    days, group_bounds = order_within(group, np.arange(len(group)), 2 * len(users))
    halves = [user_keys(users["user_id"], seed, 2 * repeat + half) for half in (0, 1)]
    keys = np.column_stack(halves).ravel()
    bounds = bounds_from(lengths)
    dealt = crossed_days(steps, bounds, days, group_bounds, keys)
    is_changed = np.logical_or.reduceat(dealt != steps, bounds[:-1])[lengths >= 3]
    return _with_steps(users, dealt), float(is_changed.sum() / max(len(is_changed), 1))


def with_steps_drawn(
    users: pa.RecordBatch, chain: tuple[Ints, Ints, Floats], seed: int, repeat: int
) -> pa.RecordBatch:
    """Redraw each day from a Markov chain, keeping the day's length and first activity.

    `chain` lists the transitions as (sources, targets, probabilities).
    """
    order = np.argsort(chain[0], kind="stable")
    sources, targets, chances = (column[order] for column in chain)
    # Each source's chances add up to 1, so in the cumulative sum `reach` the transitions of source
    # number n lie between n and n + 1.
    distinct, reach = np.unique(sources), chances.cumsum()
    steps, _ = from_binary(users["sequences"], STEP)
    bounds = bounds_from(from_binary(users["lengths"], np.int32)[0])
    rng = np.random.default_rng([seed, repeat])
    for position in range(1, np.diff(bounds).max()):
        at = bounds[:-1][np.diff(bounds) > position] + position
        drawn = np.searchsorted(distinct, steps[at - 1]) + rng.random(len(at))
        steps[at] = targets[np.searchsorted(reach[:-1], drawn)]
    return _with_steps(users, steps)


def surpluses(real: pa.RecordBatch, draws: list[pa.RecordBatch], motifs: Ints) -> Floats:
    """Compare the real days that hold each motif with those in the randomised `draws`: (3, motif).

    The rows are the real number of days, the mean number over the draws, and the sum over users of
    the squared difference between the two.
    """
    sums = np.zeros((3, len(motifs)))
    for some in manageable(real, motifs):
        days = days_with(real[some], motifs)
        by_chance = reduce(add, (days_with(draw[some], motifs) for draw in draws)) / len(draws)
        sums += [each.sum(axis=0) for each in (days, by_chance, (days - by_chance).power(2))]
    return sums
