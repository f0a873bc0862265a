"""Seeded samples of users, which are small enough to come to the driver."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.arrow_udfs import with_narrow_offsets
from habitus.engine.columns import hash_of

# The sample for a test of chance stops growing at this many users, or this many visits in all.
_MAX_USERS, _MAX_VISITS = 20_000, 1_000_000
# The limit on visits never cuts a sample below _MIN_USERS. A user with more than _LONGEST visits is
# never sampled.
_MIN_USERS, _LONGEST = 100, 200_000


@dataclass(frozen=True)
class Sample:
    """The sampled users' rows in order of user id, and whether any user was left out."""

    users: pa.RecordBatch
    is_partial: bool


def seeded_sample(users: DataFrame, most: int, seed: int) -> pa.Table:
    """At most `most` rows, chosen and ordered by a hash of the seed and the user id."""
    return users.orderBy(F.xxhash64(F.lit(seed), "user_id"), "user_id").limit(most).toArrow()


def sample_of_histories(users: DataFrame, seed: int, most: int = _MAX_USERS) -> Sample | None:
    """A sample of users for a test of chance, from rows with user_id and visits; None if empty."""
    drawn = users.withColumn("draw", hash_of(F.lit(seed), "user_id"))
    first = drawn.select("draw", "visits").orderBy("draw").limit(most + 1).toArrow()
    visits = first["visits"].to_numpy()
    fits = visits <= _LONGEST
    if not fits.any():
        return None
    affordable = int(np.searchsorted(np.cumsum(visits * fits), _MAX_VISITS, "right"))
    taken = min(max(affordable, _MIN_USERS), most, len(first))
    is_partial = taken < len(first) or not fits.all()
    if is_partial:
        last = first["draw"][taken - 1].as_py()
        users = drawn.where((F.col("draw") <= last) & (F.col("visits") <= _LONGEST)).drop("draw")
    batches = users.toArrow().sort_by("user_id").combine_chunks().to_batches()
    return Sample(with_narrow_offsets(batches[0]), is_partial) if batches else None
