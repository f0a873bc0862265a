"""The exact number of days expected to hold a motif if activities followed a Markov chain.

A day holds a motif when the chain passes its edges in order. The waits for those edges are
independent, so the step at which the motif is complete is distributed as their convolution.
"""

import numpy as np

from habitus.native.shared.jit import Floats, Ints, kernel


@kernel
def waiting_times(
    sources: Ints, targets: Ints, chances: Floats, first: Floats, waits: Ints, steps: int
) -> Floats:
    """For each wait, the probability that it takes exactly t steps: (wait, t) for t up to `steps`.

    A row (origin, source, target) of `waits` starts at activity `origin`, and ends when the chain
    first steps from `source` to `target`. Origin -1 is the day's first activity, distributed as
    `first`. The chain's transitions are listed in `sources`, `targets` and `chances`. Rows with the
    same edge should be adjacent: each edge costs O(transitions * steps), for all origins at once.
    """
    result = np.zeros((len(waits), steps + 1))
    from_each = np.zeros((steps + 1, len(first)))
    for w in range(len(waits)):
        origin, source, target = waits[w, 0], waits[w, 1], waits[w, 2]
        if w == 0 or source != waits[w - 1, 1] or target != waits[w - 1, 2]:
            from_each[:] = 0
            for t in range(1, steps + 1):
                for i in range(len(chances)):
                    if sources[i] != source or targets[i] != target:
                        from_each[t, sources[i]] += chances[i] * from_each[t - 1, targets[i]]
                    elif t == 1:
                        from_each[t, source] += chances[i]
        for t in range(steps + 1):
            result[w, t] = from_each[t, origin] if origin >= 0 else (from_each[t] * first).sum()
    return result


@kernel
def expected_days(waiting: Floats, motif_waits: Ints, days_reaching: Floats) -> Floats:
    """The expected number of days that hold each motif. O(motifs * steps^2).

    It is the sum over t of P(complete at step t) * `days_reaching[t]`, the number of days with t
    steps or more. `waiting` comes from `waiting_times`, and `motif_waits` lists each motif's rows
    of `waiting`, padded with -1.
    """
    expected = np.empty(len(motif_waits))
    for motif in range(len(motif_waits)):
        complete = waiting[motif_waits[motif, 0]].copy()
        for wait in motif_waits[motif, 1:]:
            if wait >= 0:
                for t in range(len(complete) - 1, -1, -1):
                    chance = 0.0
                    for earlier in range(t):
                        chance += complete[earlier] * waiting[wait, t - earlier]
                    complete[t] = chance
        expected[motif] = (complete * days_reaching).sum()
    return expected
