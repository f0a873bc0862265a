"""Least squares of pi_lz on activity shares, from sums that add up across batches."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import bounds_of, flat, numbers, owners, user_keys

MOMENTS = "fold int, row int, column int, moment double"


def _shares(users: pa.RecordBatch, activities: list[str]) -> sparse.csr_array:
    """Each activity's share of each user's visits that have an activity: (user, activity)."""
    bounds = bounds_of(users["activities"])
    column = numbers(pc.index_in(users["activities"].flatten(), pa.array(activities)))
    visits, user = flat(users["activity_visits"]), owners(bounds)
    share = visits / np.bincount(user, visits)[user]
    return sparse.csr_array((share, column.copy(), bounds), shape=(len(users), len(activities)))


def _folds(users: pa.RecordBatch, folds: int, seed: int) -> Ints:
    return (user_keys(users["user_id"], seed) % np.uint64(folds)).astype(np.int64)


def moments(
    batches: Iterator[pa.RecordBatch], activities: list[str], folds: int, seed: int
) -> Iterator[pa.RecordBatch]:
    """The non-zero entries of X'[X y] for each cross-validation fold, as rows of MOMENTS.

    X has the activity shares of the partition's users in that fold, and y their pi_lz.
    """
    sums = np.zeros((folds, len(activities), len(activities) + 1))
    for users in batches:
        shares, fold = _shares(users, activities), _folds(users, folds, seed)
        pi_lz = numbers(users["pi_lz"])
        for held_out in range(folds):
            own = shares[fold == held_out]
            sums[held_out, :, :-1] += (own.T @ own).toarray()
            sums[held_out, :, -1] += own.T @ pi_lz[fold == held_out]
    cells = np.nonzero(sums)
    yield pa.record_batch(
        [*(index.astype(np.int32) for index in cells), sums[cells]],
        ["fold", "row", "column", "moment"],
    )


def fit(sums: Floats) -> Floats:
    """Solve for the coefficients from the summed `moments`: (folds + 1, activities).

    Row f leaves out fold f, and the last row uses all the folds.
    """
    total = sums.sum(axis=0)
    systems = [*(total - fold for fold in sums), total]
    solutions = [np.linalg.lstsq(each[:, :-1], each[:, -1], rcond=1e-10)[0] for each in systems]
    return np.array(solutions).round(8)


def residuals(
    users: pa.RecordBatch, activities: list[str], coefficients: Floats, seed: int
) -> pa.RecordBatch:
    """The `predictability_residuals` table."""
    fitted = _shares(users, activities) @ coefficients.T
    held_out = fitted[np.arange(len(users)), _folds(users, len(coefficients) - 1, seed)]
    pi_lz = numbers(users["pi_lz"])
    return pa.record_batch(
        {
            "user_id": users["user_id"],
            "pi_lz": pi_lz,
            "residual": pi_lz - fitted[:, -1],
            "residual_cv": pi_lz - held_out,
        }
    )
