"""Louvain on the sample of one view of one cohort, its null model, and the users beyond it."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from scipy import sparse

from habitus.native import usage as divergence
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import bounds_of, flat, from_binary, numbers, whole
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
_USERS_AT_ONCE = 512
# Louvain can stop at a poor optimum, and small graphs are cheap to try again.
_EDGES_FOR_RESTARTS, _MAX_RESTARTS = 10_000_000, 5


def _dense(users: pa.Table, cells: int) -> Floats:
    lists, shares = whole(users["cells"]), flat(whole(users["shares"]))
    return np.asarray(
        sparse.csr_array((shares, flat(lists), bounds_of(lists)), (len(users), cells)).toarray()
    )


def communities(shares: Floats, smoothing: float, seed: int) -> tuple[Ints, Floats, float, float]:
    """Each row's community and weighted degree; the modularity, and its standard error."""
    from sknetwork.clustering import Louvain  # Slow to import, and only this task needs it.

    graph = divergence.weights(divergence.distances(shares, smoothing))
    np.fill_diagonal(graph, 0)
    n = len(graph)
    complete = (
        graph.astype(np.float32).ravel(),
        np.tile(np.arange(n, dtype=np.int32), n),
        np.arange(n + 1, dtype=np.int32) * n,
    )
    adjacency = sparse.csr_matrix(complete)
    tries = [np.zeros(n, np.int32)]
    for restart in range(np.clip(_EDGES_FOR_RESTARTS // n**2, 1, _MAX_RESTARTS)):
        louvain = Louvain(
            modularity="newman",
            tol_optimization=1e-4,
            tol_aggregation=1e-4,
            shuffle_nodes=restart > 0,
            random_state=seed + restart,
            return_probs=False,
            return_aggregate=False,
        )
        tries.append(louvain.fit_predict(adjacency).astype(np.int32))
    scores = [round(divergence.modularity(graph, labels), 10) for labels in tries]
    best = tries[np.argmax(scores)]
    return best, graph.sum(axis=1), max(scores), round(divergence.modularity_error(graph, best), 10)


def _dealt_anew(tallies: pa.Array, cells: int, seed: int) -> Floats:
    """The shares with the user ids shuffled over the rows, each row keeping its count."""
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
    """The columns of SAMPLE, for users who come with their seeded `rank`."""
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
    sample = sample.sort_by("user_id")
    cells = grid.cells(sample["view"][0].as_py())
    _, right = divergence.factors(_dense(sample, cells), settings.smoothing)
    community, degree = numbers(sample["found"]), numbers(sample["degree"])
    # The gain is the weight to a community, less that community's share of the user's degree.
    gains = np.eye(community.max() + 1)[community] - np.bincount(community, degree) / degree.sum()
    found = np.empty(len(users), np.int32)
    for start in range(0, len(users), _USERS_AT_ONCE):
        left, _ = divergence.factors(
            _dense(users.slice(start, _USERS_AT_ONCE), cells), settings.smoothing
        )
        found[start : start + len(left)] = (divergence.weights(left @ right.T) @ gains).argmax(
            axis=1
        )
    return users.select(_MEMBER_COLUMNS).append_column("found", pa.array(found))
