"""The distances and the Louvain of the usage job, against their plain forms."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score
from sknetwork.clustering import Louvain

from habitus.native import usage
from habitus.udfs.usage.complete_graph import louvain_labels


def random_shares(rng, users, cells, density):
    counts = rng.integers(1, 50, (users, cells)) * (rng.random((users, cells)) < density)
    counts[np.arange(users), rng.integers(cells, size=users)] += 1
    return counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("density", "smoothing"), [(0, 0.01), (0.1, 1e-6), (0.3, 0.01), (1, 0.5)])
def test_distances_from_the_non_zero_shares_are_the_symmetric_divergences(density, smoothing):
    rng = np.random.default_rng(0)
    users, others = (random_shares(rng, count, 40, density) for count in (7, 600))
    own, found = sparse.csr_array(users), np.empty((7, 600), np.float32)
    usage.negative_distances(
        own.indices, own.data, own.indptr, smoothing, usage.Others.of(others, smoothing), found
    )
    p, q = ((1 - smoothing) * each + smoothing / 40 for each in (users[:, None], others[None]))
    expected = (entropy(p, q, 2, axis=2) + entropy(q, p, 2, axis=2)) / 2
    assert -found == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_louvain_on_a_symmetric_matrix_finds_what_the_librarys_own_finds(seed):
    shares = random_shares(np.random.default_rng(seed or 0), 150, 12, 0.15)
    graph = usage.weights(usage.distances(shares, 0.01))
    np.fill_diagonal(graph, 0)
    plain = Louvain(1, "newman", 1e-4, 1e-4, shuffle_nodes=bool(seed), random_state=seed)
    expected = plain.fit_predict(sparse.csr_matrix(graph))
    assert expected.max() > 2
    assert adjusted_rand_score(louvain_labels(graph, seed), expected) == 1
