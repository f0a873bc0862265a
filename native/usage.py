"""Symmetric Kullback-Leibler distances between rows of shares, as matrix products."""

import numpy as np

from habitus.native.shared.jit import Floats, Ints


def factors(shares: Floats, smoothing: float) -> tuple[Floats, Floats]:
    """Matrices L and R with (L @ R.T)[i, j] = (KL(p_i || p_j) + KL(p_j || p_i)) / 2, in bits.

    That is (p_i . log p_i + p_j . log p_j - p_i . log p_j - log p_i . p_j) / 2, and the first two
    terms ride along as two more columns.
    """
    p = (1 - smoothing) * shares + smoothing / shares.shape[1]
    log_p = np.log2(p)
    own, one = np.einsum("ij,ij->i", p, log_p)[:, None], np.ones((len(p), 1))
    return np.hstack([p, log_p, own, one]) / 2, np.hstack([-log_p, -p, one, own])


def distances(shares: Floats, smoothing: float) -> Floats:
    """All distances among the rows. O(rows^2 * cells)."""
    left, right = factors(shares, smoothing)
    found: Floats = left @ right.T
    np.fill_diagonal(found, 0)
    return np.maximum(found, 0, out=found)


def weights(distance: Floats) -> Floats:
    """exp(-D), in the place of D."""
    return np.exp(np.negative(distance, out=distance), out=distance)


def modularity(graph: Floats, community: Ints) -> float:
    """Newman's modularity of a weighted graph with no self-loops."""
    members = np.eye(community.max() + 1)[community]
    between = members.T @ graph @ members
    between /= between.sum()
    return float(np.trace(between) - (between.sum(axis=0) ** 2).sum())


def modularity_error(graph: Floats, community: Ints) -> float:
    """The jackknife's standard error of the modularity, leaving out one node at a time."""
    members = np.eye(community.max() + 1)[community]
    to_community = graph @ members
    degree, inner = to_community.sum(axis=1), (to_community * members).sum(axis=1)
    total = np.maximum(degree.sum() - 2 * degree, 1e-300)
    degrees = degree @ members - to_community - members * degree[:, None]
    without = (inner.sum() - 2 * inner) / total - ((degrees / total[:, None]) ** 2).sum(axis=1)
    return float(np.sqrt((len(graph) - 1) * without.var()))
