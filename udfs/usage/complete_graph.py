"""scikit-network's Louvain, for a graph that is given as a dense symmetric matrix."""

import numpy as np
from scipy import sparse
from sknetwork.clustering import Louvain

from habitus.native.shared.jit import Floats, Ints

_TOLERANCE = 1e-4


def louvain_labels(graph: Floats, seed: int | None) -> Ints:
    """Each node's community. Nodes are visited in order, or with a `seed` in a random order."""
    nodes = len(graph)
    order = np.arange(nodes) if seed is None else np.random.RandomState(seed).permutation(nodes)
    if seed is not None:
        graph = graph[np.ix_(order, order)]
    weights = np.multiply(graph, 1 / graph.sum(), out=np.empty(graph.shape, np.float32))
    columns = np.tile(np.arange(nodes, dtype=np.int32), nodes)
    row_bounds = np.arange(nodes + 1, dtype=np.int32) * nodes
    louvain = _SymmetricLouvain(
        tol_optimization=_TOLERANCE,
        tol_aggregation=_TOLERANCE,
        return_probs=False,
        return_aggregate=False,
    )
    labels = np.empty(nodes, np.int32)
    labels[order] = louvain.fit_predict(sparse.csr_matrix((weights.ravel(), columns, row_bounds)))
    return labels


class _SymmetricLouvain(Louvain):  # type: ignore[misc]
    """Louvain with Newman's modularity, on a matrix that is symmetric and sums to 1.

    The library would transpose the matrix and add the two, which takes as long as the clustering.
    """

    def _pre_processing(
        self, matrix: sparse.csr_matrix, force_bipartite: bool
    ) -> tuple[object, ...]:
        self._init_vars()
        nodes = matrix.shape[0]
        degrees = matrix.data.reshape(nodes, nodes).sum(axis=1, dtype=np.float64)
        return matrix, degrees, degrees, sparse.identity(nodes, format="csr"), np.arange(nodes)
