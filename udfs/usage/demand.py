"""Each active user's demand matrices, from a partition that holds all their records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from habitus.model.units import DAY_US, HOUR_US
from habitus.native.shared.arrays import count_distinct, order_within
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import as_binary, as_lists, encode, numbers
from habitus.udfs.usage import VIEWS

if TYPE_CHECKING:
    from habitus.jobs.usage.spec import UsageSettings

OTHER = "other"
# `tally` packs the user's input rows as (cell, count, number of such rows), for the null model.
DEMAND = (
    "view string, cohort string, user_id string, cells array<int>, shares array<double>, tally "
    "binary"
)


@dataclass(frozen=True)
class Grid:
    """The labels of each axis. A view's cell is its row times its columns, plus its column."""

    labels: dict[str, list[str]]

    @property
    def views(self) -> list[str]:
        return [view for view in VIEWS if self.cells(view)]

    def axes(self, view: str) -> list[list[str]]:
        return [self.labels[axis] for axis in VIEWS[view]]

    def cells(self, view: str) -> int:
        rows, columns = self.axes(view)
        return len(rows) * len(columns)

    def codes(self, axis: str, values: pa.ChunkedArray) -> Ints:
        """Null is -1. A label that is not listed is `other`, which is then the last."""
        known = pc.index_in(values, pa.array(self.labels[axis], pa.string())).fill_null(
            len(self.labels[axis]) - 1
        )
        return numbers(pc.if_else(values.is_null(), -1, known))


def _view(view: str, grid: Grid, records: dict[str, Ints]) -> tuple[Ints, dict[str, pa.Array]]:
    """The people who have the view, and their cells, shares and tallies."""
    row, column = (records[axis] for axis in VIEWS[view])
    person, count = records["person"], records["count"]
    table = pa.table(
        {"person": person, "cell": row * len(grid.axes(view)[1]) + column, "count": count}
    )
    table = table.filter((person >= 0) & (row >= 0) & (column >= 0) & (count > 0))
    alike = table.group_by(table.column_names, use_threads=False).aggregate([([], "count_all")])
    tally = np.column_stack([numbers(alike[name]) for name in ("cell", "count", "count_all")])
    owner, people = encode(alike["person"].cast(pa.uint32()))
    order, bounds = order_within(owner, tally[:, 0] << 44 | tally[:, 1], len(people))
    sums = sparse.csr_array(
        (tally[order, 1] * tally[order, 2], tally[order, 0], bounds.copy()),
        (len(people), grid.cells(view)),
    )
    sums.sum_duplicates()
    shares = sums.data / np.repeat(sums.sum(axis=1), np.diff(sums.indptr))
    return numbers(people), {
        "cells": as_lists(sums.indices.astype(np.int32), sums.indptr),
        "shares": as_lists(shares, sums.indptr),
        "tally": as_binary(tally[order].ravel(), 3 * bounds),
    }


def demand(
    batches: Iterator[pa.RecordBatch], grid: Grid, settings: UsageSettings
) -> Iterator[pa.RecordBatch]:
    """A row for each view of each user who is active enough within their cohort."""
    if not (parts := list(batches)):
        return
    rows = pa.Table.from_batches(parts)
    (user, user_ids), (cohort, cohorts) = encode(rows["user_id"]), encode(rows["cohort"])
    person, keys = encode(
        pa.array(user.astype(np.uint64) * len(cohorts) + cohort.astype(np.uint64))
    )
    local_us, count = numbers(rows["local_us"]), numbers(rows["count"])
    order, bounds = order_within(person, local_us // DAY_US, len(keys))
    days = count_distinct(local_us[order] // DAY_US, bounds, 1)
    active = (np.bincount(person, count) > settings.min_records_per_day * days) & (
        days >= settings.min_days
    )
    records = {
        "person": np.where(active[person], person, -1),
        "count": count,
        "hour": local_us // HOUR_US % 24,
        **{axis: grid.codes(axis, rows[axis]) for axis in ("service", "scene")},
    }
    for view in grid.views:
        people, columns = _view(view, grid, records)
        user, cohort = np.divmod(numbers(keys)[people], len(cohorts))
        names = {
            "view": pa.repeat(view, len(people)),
            "cohort": cohorts.take(cohort),
            "user_id": user_ids.take(user),
        }
        yield pa.record_batch(names | columns)
