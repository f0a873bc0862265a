"""Unicity: how easily a few known visits identify a person. A table in memory needs no engine."""

from typing import Any

import numpy as np
import pyarrow as pa

from habitus.api import memory
from habitus.api.options import settings_for
from habitus.api.packing import each_visits, given_as, with_positions
from habitus.api.pieces import on_all_cores
from habitus.jobs.movement.spec import MovementSettings
from habitus.jobs.risk.shares import unicity_of
from habitus.jobs.risk.spec import UNICITY, RiskSettings
from habitus.udfs import risk as udfs
from habitus.udfs.shared.arrow import user_keys


def unicity(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """The share of people whom 1 to 5 known visits single out, by how exactly their time is known.

    Arguments are as for `irregularity`. Settings are those of `risk`. Where there are more users
    than `sample_users`, a table in memory is sampled differently from the `risk` job.
    """
    names = {"user_id": user, "time": time, "location_id": location}
    given, chosen = given_as(table, names, rows, "utc_offset_s"), settings_for("risk", settings)
    if given.is_spark:
        return given.on_spark(timezone, chosen, UNICITY, UNICITY.names)
    resolution = chosen[MovementSettings].h3_resolution
    pieces = each_visits(given, chosen, with_positions, on_clock=True, timezone=timezone)
    draws = [user_keys(users["user_id"].cast(pa.string()), chosen.seed) for users in pieces]
    last = np.sort(np.concatenate(draws))[: chosen[RiskSettings].sample_users].max(initial=0)
    drawn = (
        udfs.drawn_points(users.filter(own <= last), resolution, chosen.seed)
        for users, own in zip(pieces, draws, strict=True)
    )
    targets = udfs.Targets.of(pa.Table.from_batches(drawn))
    matches = on_all_cores(lambda users: udfs.matches(users, targets, resolution), pieces)
    return memory.like(unicity_of(targets, pa.Table.from_batches(matches)), table)
