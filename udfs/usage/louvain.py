"""Finds the communities in one view of one cohort.

Louvain clusters a sample of the users, and again with their records shuffled to see what chance
gives. The users outside the sample then join the communities that it found.
"""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from scipy import sparse

from habitus.native import usage as divergence
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import bounds_from, bounds_of, flat, from_binary, numbers, whole
from habitus.udfs.usage.demand import Grid

if TYPE_CHECKING:
    from habitus.jobs.usage.spec import UsageSettings

MEMBERS = (
    "view string, cohort string, user_id string, cells array<int>, shares array<double>, found int"
)
SCORES = ("modularity", "modularity_error", "modularity_null", "null_error")
SAMPLE = f"{MEMBERS}, degree double, {', '.join(f'{name} double' for name in SCORES)}"
_MEMBER_COLUMNS = ["view", "cohort", "user_id", "cells", "shares"]
_MAX_SHUFFLED_ROWS = 20_000_000
_USERS_AT_ONCE = 128
# Louvain can stop at a poor optimum, and small graphs are cheap to try again.
_EDGES_FOR_RESTARTS, _MAX_RESTARTS = 10_000_000, 5


def _dense(users: pa.Table, cells: int) -> Floats:
    lists, shares = whole(users["cells"]), flat(whole(users["shares"]))
    return np.asarray(
        sparse.csr_array((shares, flat(lists), bounds_of(lists)), (len(users), cells)).toarray()
    )


def communities(shares: Floats, smoothing: float, seed: int) -> tuple[Ints, Floats, float, float]:
    """Each row's community and weighted degree; the modularity, and its standard error."""
    # scikit-network is slow to import, and only this task needs it.
    from habitus.udfs.usage.complete_graph import louvain_labels

    graph = divergence.weights(divergence.distances(shares, smoothing))
    np.fill_diagonal(graph, 0)
    runs = np.clip(_EDGES_FOR_RESTARTS // graph.size, 1, _MAX_RESTARTS)
    tries = [np.zeros(len(graph), np.int32)]
    tries += [louvain_labels(graph, seed + run if run else None) for run in range(runs)]
    scores = [round(divergence.modularity(graph, labels), 10) for labels in tries]
    best = tries[np.argmax(scores)]
    return best, graph.sum(axis=1), max(scores), round(divergence.modularity_error(graph, best), 10)


def _dealt_anew(tallies: pa.Array, cells: int, seed: int) -> Floats:
    """The users' shares under the null model: user ids are shuffled over the input rows."""
    values, bounds = from_binary(tallies, np.int64)
    cell, count, repeats = values.reshape(-1, 3).T
    ends, rng = repeats.cumsum(), np.random.default_rng(seed)
    row_bounds = np.append(0, ends)[bounds // 3]
    # Among so many rows, drawing with replacement is the same to within the noise.
    order = (
        rng.permutation(np.repeat(np.arange(len(cell)), repeats))
        if ends[-1] <= _MAX_SHUFFLED_ROWS
        else None
    )
    sums = np.empty((len(tallies), cells))
    for user, (first, last) in enumerate(pairwise(row_bounds)):
        if order is None:
            dealt = np.searchsorted(
                ends, np.sort(rng.integers(ends[-1], size=last - first)), "right"
            )
        else:
            dealt = order[first:last]
        sums[user] = np.bincount(cell[dealt], count[dealt], cells)
    shares: Floats = sums / sums.sum(axis=1, keepdims=True)
    return shares


def cluster_sample(sample: pa.Table, grid: Grid, settings: UsageSettings, seed: int) -> pa.Table:
    """Cluster a sample, in the order of its column `rank`, and return the columns of SAMPLE."""
    sample = sample.sort_by("rank")
    cells = grid.cells(sample["view"][0].as_py())
    found, degree, *real = communities(_dense(sample, cells), settings.smoothing, seed)
    dealt = _dealt_anew(whole(sample["tally"]), cells, seed)
    _, _, *null = communities(dealt, settings.smoothing, seed)
    scores = {
        name: np.full(len(sample), score) for name, score in zip(SCORES, real + null, strict=True)
    }
    return pa.table(
        {name: sample[name] for name in _MEMBER_COLUMNS}
        | {"found": found, "degree": degree}
        | scores
    )


def assign(users: pa.Table, sample: pa.Table, grid: Grid, settings: UsageSettings) -> pa.Table:
    """Put each user in the sample's community with the largest modularity gain: Louvain's move."""
    sample = sample.sort_by([("found", "ascending"), ("user_id", "ascending")])
    cells = grid.cells(sample["view"][0].as_py())
    others = divergence.Others.of(_dense(sample, cells), settings.smoothing)
    community, degree = numbers(sample["found"]), numbers(sample["degree"])
    members = [slice(*ends) for ends in pairwise(bounds_from(np.bincount(community)))]
    degree_shares = np.bincount(community, degree) / degree.sum()
    lists, shares = whole(users["cells"]), flat(whole(users["shares"]))
    own_cells, bounds = flat(lists), bounds_of(lists)
    found = np.empty(len(users), np.int32)
    scratch = np.empty((_USERS_AT_ONCE, len(sample)), np.float32)
    for start in range(0, len(users), _USERS_AT_ONCE):
        own = bounds[start : start + _USERS_AT_ONCE + 1]
        weights = scratch[: len(own) - 1]
        divergence.negative_distances(own_cells, shares, own, settings.smoothing, others, weights)
        np.exp(weights, out=weights)
        links = np.column_stack([weights[:, each].sum(axis=1) for each in members]).astype(float)
        # The gain is the weight to a community, less that community's share of the user's degree.
        gains = links - links.sum(axis=1, keepdims=True) * degree_shares
        found[start : start + len(gains)] = gains.argmax(axis=1)
    return users.select(_MEMBER_COLUMNS).append_column("found", pa.array(found))
