"""Symmetric Kullback-Leibler distances between users' shares, and the modularity of their graph.

A user's shares s are smoothed to p = (1 - smoothing) * s + smoothing / cells. The distance in bits
is D(p, q) = (KL(p || q) + KL(q || p)) / 2 = (p . log p + q . log q - p . log q - log p . q) / 2.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from habitus.native.shared.jit import Floats, Ints, kernel

# The other users are taken so many at a time, so that their columns stay in the processor's cache.
_TILE = 512


def _smoothed(shares: Floats, smoothing: float) -> tuple[Floats, Floats, Floats]:
    """For each row, p, log p and p . log p."""
    p = (1 - smoothing) * shares + smoothing / shares.shape[1]
    log_p = np.log2(p)
    return p, log_p, np.einsum("ij,ij->i", p, log_p)


def distances(shares: Floats, smoothing: float) -> Floats:
    """All distances among the rows, as one matrix product. O(rows^2 * cells)."""
    p, log_p, own = _smoothed(shares, smoothing)
    one = np.ones(len(p))
    left, right = np.column_stack([p, log_p, own, one]), np.column_stack([-log_p, -p, one, own])
    found: Floats = (left / 2) @ right.T
    np.fill_diagonal(found, 0)
    return np.maximum(found, 0, out=found)


class Others(NamedTuple):
    """The users q to whom `negative_distances` measures, with a column for each."""

    # q and log q, with a row for each cell.
    q: NDArray[np.float32]
    log_q: NDArray[np.float32]
    # The distance to each from a user whose every cell is at the floor, smoothing / cells.
    from_floor: NDArray[np.float32]

    @classmethod
    def of(cls, shares: Floats, smoothing: float) -> Self:
        q, log_q, _ = _smoothed(shares, smoothing)
        floor = smoothing / shares.shape[1]
        from_floor = ((q - floor) * (log_q - np.log2(floor))).sum(axis=1) / 2
        return cls(*(np.ascontiguousarray(each.T, np.float32) for each in (q, log_q, from_floor)))


@kernel
def negative_distances(
    cells: Ints,
    shares: Floats,
    bounds: Ints,
    smoothing: float,
    others: Others,
    out: NDArray[np.float32],
) -> None:
    """Fill `out[user, other]` with -D. A user is a slice of `cells` and their non-zero `shares`.

    Most of a user's cells are at the floor, so only the rest have to correct `from_floor`. That
    makes the cost O(non-zero shares * others).
    """
    floor = smoothing / len(others.q)
    log_floor = np.log2(floor)
    for first in range(0, out.shape[1], _TILE):
        last = first + _TILE
        from_floor = others.from_floor[first:last]
        for user in range(len(bounds) - 1):
            row, own = out[user][first:last], 0.0
            row[:] = 0
            for at in range(bounds[user], bounds[user + 1]):
                p = (1 - smoothing) * shares[at] + floor
                log_p = np.log2(p)
                own += (p * log_p - floor * log_floor) / 2
                of_log_q, of_q = np.float32((p - floor) / 2), np.float32((log_p - log_floor) / 2)
                q, log_q = others.q[cells[at]][first:last], others.log_q[cells[at]][first:last]
                for other in range(len(row)):
                    row[other] += of_log_q * log_q[other] + of_q * q[other]
            for other in range(len(row)):
                row[other] -= from_floor[other] + np.float32(own)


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
