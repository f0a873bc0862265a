"""Demand matrices, their distance, modularity and patterns, one cell or one pair at a time.

A demand is a user's demand matrix laid flat: a vector with one share for each cell.
"""

from collections import defaultdict
from itertools import product
from math import log2

import numpy as np

SMOOTHING = 0.01


def demand(records, cells):
    """{user: shares in the order of `cells`} from (user, cell, count).

    A user whose counts are all 0 has no demand.
    """
    position = {cell: i for i, cell in enumerate(cells)}
    counts = defaultdict(lambda: np.zeros(len(position)))
    for user, cell, count in records:
        counts[user][position[cell]] += count
    return {user: own / own.sum() for user, own in counts.items() if own.sum() > 0}


def smoothed(r):
    """0.99 R + 0.01 / cells."""
    return [(1 - SMOOTHING) * share + SMOOTHING / len(r) for share in r]


def divergence(p, q):
    """KL(p‖q) in bits."""
    return sum(a * log2(a / b) for a, b in zip(p, q, strict=True))


def distance(r, s):
    """½ (KL(p‖q) + KL(q‖p)) in bits, where p and q are the two demands once smoothed."""
    p, q = smoothed(r), smoothed(s)
    return (divergence(p, q) + divergence(q, p)) / 2


def modularity(weights, labels):
    """Newman's Q = Σ (Aᵢⱼ − kᵢ kⱼ / 2m) / 2m over all i and j with the same label.

    `weights` is a symmetric matrix. Its diagonal is ignored, since the graph has no self-loops.
    A graph with no weight has no modularity: None.
    """
    nodes = range(len(labels))
    a = [[weights[i][j] if i != j else 0 for j in nodes] for i in nodes]
    k = [sum(row) for row in a]
    two_m = sum(k)
    if two_m == 0:
        return None
    together = [(i, j) for i, j in product(nodes, nodes) if labels[i] == labels[j]]
    return sum(a[i][j] - k[i] * k[j] / two_m for i, j in together) / two_m


def pattern(demands, alpha=0.5):
    """For each cell, the share of `demands` (the members' vectors) in which it is frequent."""
    # The slack keeps rounding from failing a cell that sits exactly on the threshold.
    frequent = [[share >= alpha * max(r) * (1 - 1e-12) for share in r] for r in demands]
    return np.mean(frequent, axis=0)
