"""How many days would hold each motif if every activity depended only on the one before it."""

import numpy as np
import pandas as pd

from habitus.jobs.motifs.days import Tallies
from habitus.native.motifs import markov
from habitus.native.motifs.candidates import MAX_ACTIVITIES, MAX_EDGES, TOPOLOGY_SHIFT
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.motifs.topology import node_activities, topology_of


def chain_of(tallies: Tallies) -> tuple[Ints, Ints, Floats]:
    """The Markov chain of activities, as each transition's source, target and probability.

    An activity that only ever ends a day has no observed successor. It is given transitions to the
    other activities, in proportion to how often each is a target.
    """
    seen = tallies.transitions[["first", "second", "days"]]
    arrivals = seen.groupby("second", as_index=False)["days"].sum()
    dead_ends = pd.DataFrame({"first": np.setdiff1d(seen["second"], seen["first"])})
    onward = dead_ends.merge(arrivals, how="cross")
    steps = pd.concat([seen, onward[onward["first"] != onward["second"]]])
    chances = steps["days"] / steps.groupby("first")["days"].transform("sum")
    return steps["first"].to_numpy(np.int64), steps["second"].to_numpy(np.int64), chances.to_numpy()


def _waits(motifs: Ints) -> tuple[Ints, Ints]:
    """The distinct waits of all motifs, and each motif's row numbers among them, padded with -1.

    A wait is a row (origin, source, target): the chain starts at activity `origin` and runs until
    it takes the edge from `source` to `target`. A motif has one wait for each edge. The origin is
    the previous edge's target, or -1 for the start of the day. Waits for the same edge are
    adjacent, as `markov.waiting_times` prefers.
    """
    shape = (MAX_ACTIVITIES, MAX_ACTIVITIES, MAX_ACTIVITIES + 1)
    keys = np.full((len(motifs), MAX_EDGES), -1)
    codes = motifs >> TOPOLOGY_SHIFT
    for code in np.unique(codes):
        own = codes == code
        activity = node_activities(motifs[own])
        origin = np.full(own.sum(), -1)
        for edge, (source, target) in enumerate(topology_of(int(code)).edges):
            wait = activity[:, source], activity[:, target], origin + 1
            keys[own, edge] = np.ravel_multi_index(wait, shape)
            origin = activity[:, target]
    distinct = np.unique(keys[keys >= 0])
    sources, targets, origins = np.unravel_index(distinct, shape)
    positions = np.where(keys >= 0, np.searchsorted(distinct, keys), -1)
    return np.column_stack([origins - 1, sources, targets]), positions


def expected_days(motifs: Ints, tallies: Tallies) -> Floats:
    """Each motif's exact expected number of days under the Markov chain.

    The days keep their observed distributions of length and of first activity.
    """
    waits, motif_waits = _waits(motifs)
    first = tallies.first_activities / tallies.first_activities.sum()
    days_reaching = tallies.lengths[::-1].cumsum()[::-1][1:].astype(float)
    waiting = markov.waiting_times(*chain_of(tallies), first, waits, len(days_reaching) - 1)
    return markov.expected_days(waiting, motif_waits, days_reaching)
