"""Identifies groups: clusters from many k-means runs, matched by their signatures.

A signature says for each feature whether a cluster is higher (1) or lower (-1) than all other
users, or not different (0).
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import mannwhitneyu
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from habitus.jobs.profiles.spec import ProfileSettings
from habitus.native.shared.jit import Flags, Floats, Ints
from habitus.udfs.profiles.model import OTHER, Clustering, Groups, Scale

_MIN_EQUAL_SIGNS = 2


def signature(points: Floats, members: Flags, level: float) -> Ints:
    """The signature of the cluster `members`, by Mann-Whitney tests at the p-value `level`."""
    inside, outside = points[members], points[~members]
    if not len(outside):
        return np.zeros(points.shape[1], np.int64)
    differs = mannwhitneyu(inside, outside).pvalue < level
    signs: Ints = (np.sign(inside.mean(axis=0) - outside.mean(axis=0)) * differs).astype(np.int64)
    return signs


def equal_signs(first: Ints, second: Ints) -> int:
    """The number of non-zero signs that two signatures share, or 0 if any two are opposite."""
    return int((first * second > 0).sum() * (first * second >= 0).all())


def best_match(own: Ints, others: Sequence[Ints]) -> int | None:
    """The position of the signature in `others` that best matches `own`, or None.

    A match has no opposite sign, and at least two equal non-zero signs. The best has the most equal
    signs, and is the earliest on a tie.
    """
    equal = [equal_signs(own, other) for other in others]
    return int(np.argmax(equal)) if max(equal, default=0) >= _MIN_EQUAL_SIGNS else None


def _clusterings(
    points: Floats, settings: ProfileSettings, rng: np.random.Generator
) -> Iterator[tuple[Floats, list[Ints]]]:
    """Each run's centroids and their signatures, largest cluster first."""
    distinct = len(np.unique(points, axis=0))
    for k in np.repeat(settings.clusters, settings.repeats):
        kmeans = KMeans(
            min(k, distinct), n_init=settings.starts, random_state=rng.integers(2**31)
        ).fit(points)
        sizes = np.bincount(kmeans.labels_)
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        signatures = [
            signature(points, kmeans.labels_ == cluster, settings.significance) for cluster in order
        ]
        yield kmeans.cluster_centers_[order].round(8), signatures


def identify(
    points: Floats, scales: dict[str, Scale], settings: ProfileSettings, seed: int
) -> Groups:
    """Find the groups among the standardised `points`, and name them group_1, group_2, ...

    In a first set of k-means runs, a cluster *founds* a group if its signature has at least two
    non-zero signs and matches no earlier group's. The clusters of a second set are then matched to
    those groups, or to `other`. The second set is kept, to vote on each user's profile.
    """
    rng, founders = np.random.default_rng(seed), list[Ints]()
    # On a few thousand points, the threads of k-means would mostly wait for each other.
    with threadpool_limits(1):
        founding, fresh = (list(_clusterings(points, settings, rng)) for _ in range(2))
    for _, signatures in founding:
        for own in signatures:
            if best_match(own, founders) is None and np.count_nonzero(own) >= _MIN_EQUAL_SIGNS:
                founders.append(own)
    clusterings = []
    for centroids, signatures in fresh:
        matches = (best_match(own, founders) for own in signatures)
        groups = [len(founders) if match is None else match for match in matches]
        clusterings.append(Clustering(centroids=centroids.tolist(), groups=groups))
    return Groups(
        scales=scales,
        names=[*(f"group_{number + 1}" for number in range(len(founders))), OTHER],
        signatures=[own.tolist() for own in founders],
        clusterings=clusterings,
    )
