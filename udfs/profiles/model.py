"""Fitted groups as plain data, and each user's vote among them."""

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import numbers

OTHER = "other"


class Clustering(BaseModel):
    """One k-means run: its standardised centroids, and the position of each one's group."""

    centroids: list[list[float]]
    groups: list[int]


class Scale(BaseModel):
    """A feature's mean and standard deviation, and the range beyond which a user is set aside."""

    mean: float
    deviation: float
    low: float
    high: float


class Steadiness(BaseModel):
    """The share of people whose odd and even weeks differ in profile, and their median weeks."""

    disagreement: float
    people: int
    weeks: float


class Groups(BaseModel):
    """All that is needed to profile a user. The last name is `other`, which has no signature."""

    scales: dict[str, Scale]
    names: list[str]
    signatures: list[list[int]]
    clusterings: list[Clustering]
    # Where they were fitted; None in a model that was saved without it.
    steadiness: Steadiness | None = None


def standardised(users: pa.RecordBatch | pa.Table, scales: dict[str, Scale]) -> Floats:
    """A row for each user, which holds a NaN if they are set aside."""
    columns = []
    for name, scale in scales.items():
        values = numbers(users[name])
        columns.append(
            np.where(
                (scale.low < values) & (values < scale.high),
                (values - scale.mean) / scale.deviation,
                np.nan,
            )
        )
    return np.column_stack(columns)


def votes_of(points: Floats, groups: Groups) -> Ints:
    """The clusterings that put each standardised point in each group, by nearest centroid."""
    votes = np.zeros((len(points), len(groups.names)), np.int32)
    for clustering in groups.clusterings:
        centroids = np.array(clustering.centroids)
        nearest = ((centroids**2).sum(axis=1) - 2 * points @ centroids.T).argmin(axis=1)
        votes[np.arange(len(points)), np.take(clustering.groups, nearest)] += 1
    return votes


def vote(users: pa.RecordBatch, groups: Groups) -> pa.RecordBatch:
    """Each user's commonest group, the earliest on a tie."""
    points = standardised(users, groups.scales)
    usable = ~np.isnan(points).any(axis=1)
    votes = votes_of(points[usable], groups)
    return pa.record_batch(
        {
            "user_id": users["user_id"].filter(usable),
            "profile": pa.array(groups.names).take(votes.argmax(axis=1)),
            "consistency": votes.max(axis=1) / len(groups.clusterings),
        }
    )
