"""The `unicity` table, from how many of each sampled user's known points another user has too."""

import numpy as np
import pyarrow as pa

from habitus.engine.delta.types import arrow_schema
from habitus.jobs.risk.spec import UNICITY
from habitus.jobs.shared.statistics import share_of
from habitus.native.risk import MOST_POINTS
from habitus.udfs.risk import HOURS, Targets
from habitus.udfs.shared.arrow import numbers


def unicity_of(targets: Targets, matches: pa.Table) -> pa.Table:
    """The share of targets who are unique, for each length of slot and number of known points.

    In `matches`, `row` numbers a pair of slot length and target, and `matched` is how many of the
    target's first points some other user has. A `row` may repeat, and its largest value counts. A
    target is unique with p points if that value is below p.
    """
    matched, rows = np.zeros(targets.points.shape[:2], np.int32), []
    np.maximum.at(matched.reshape(-1), numbers(matches["row"]), numbers(matches["matched"]))
    for hours, known, longest in zip(HOURS, targets.points, matched, strict=True):
        for points in range(1, MOST_POINTS + 1):
            if users := int((has_enough := known[:, points - 1] >= 0).sum()):
                share = share_of(float(np.mean(longest[has_enough] < points)), users)
                rows.append(dict(zip(UNICITY.names, (points, hours, *share, users), strict=True)))
    return pa.Table.from_pylist(rows, arrow_schema(UNICITY))
