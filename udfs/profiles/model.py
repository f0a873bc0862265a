"""The fitted profile groups as plain data, and the assignment of each user to one of them."""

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
    """How much profiles vary by sampling alone.

    `disagreement` is the share of `people` whose odd weeks and even weeks get different profiles.
    `weeks` is the median number of weeks in which a sampled user has visits.
    """

    disagreement: float
    people: int
    weeks: float


class Groups(BaseModel):
    """All that is needed to give a user a profile.

    A group's signature says for each feature whether the group is higher (1) or lower (-1) than
    other users, or neither (0). The last of `names` is `other`, which has no signature.
    """

    scales: dict[str, Scale]
    names: list[str]
    signatures: list[list[int]]
    clusterings: list[Clustering]
    # Measured on the data that the groups were fitted to; None if it was not measured or saved.
    steadiness: Steadiness | None = None


def standardised(users: pa.RecordBatch | pa.Table, scales: dict[str, Scale]) -> Floats:
    """The users' features as z-scores: (user, feature). NaN if missing or outside its range."""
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
    """How many clusterings put each point in each group, by nearest centroid: (point, group)."""
    votes = np.zeros((len(points), len(groups.names)), np.int32)
    for clustering in groups.clusterings:
        centroids = np.array(clustering.centroids)
        nearest = ((centroids**2).sum(axis=1) - 2 * points @ centroids.T).argmin(axis=1)
        votes[np.arange(len(points)), np.take(clustering.groups, nearest)] += 1
    return votes


def vote(users: pa.RecordBatch, groups: Groups) -> pa.RecordBatch:
    """Each user's profile: the group that most clusterings choose, the earliest on a tie.

    `consistency` is the share of the clusterings that choose it. Users with a missing or outlying
    feature are left out.
    """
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
