"""Draws known points of some users, and looks for them in everyone's trajectories."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import HOUR_US
from habitus.native.risk import MOST_POINTS, draw_points, longest_matches
from habitus.native.shared.jit import Ints
from habitus.udfs.movement.areas import AreaRule
from habitus.udfs.shared.arrow import (
    bounds_of,
    encode,
    flat,
    local_us,
    numbers,
    plain,
    shared_codes,
    user_keys,
    whole,
)

HOURS = (1, 3, 6, 24)
DRAWN = "user_id string, hours int, position int, area string, slot bigint"
MATCHES = "row int, matched int"


def _areas(users: pa.RecordBatch, resolution: int) -> tuple[Ints, pa.Array]:
    """Each visit's shared place or cell, as a position among their ids."""
    lat, lon = flat(users["place_lat"]), flat(users["place_lon"])
    areas = AreaRule(None, resolution, False).areas(users["place_ids"].flatten(), lat, lon)
    return areas.code[shared_codes(users, "place", "place_ids")], plain(areas.ids).cast(pa.string())


def drawn_points(users: pa.RecordBatch, resolution: int, seed: int) -> pa.RecordBatch:
    """The rows of DRAWN. Someone who knows p points knows those at the first p positions."""
    (area, area_ids), hour = _areas(users, resolution), local_us(users) // HOUR_US
    user_ids, parts = users["user_id"].cast(pa.string()), []
    place_keys, bounds = user_keys(area_ids, 0)[area], bounds_of(users["place"])
    for hours in HOURS:
        visits = draw_points(place_keys, hour // hours, bounds, user_keys(user_ids, seed, hours))
        user, position = np.nonzero(visits >= 0)
        visit = visits[user, position]
        columns = {
            "user_id": user_ids.take(user),
            "hours": np.full(len(user), hours, np.int32),
            "position": position.astype(np.int32),
            "area": area_ids.take(area[visit]),
            "slot": hour[visit] // hours,
        }
        parts.append(pa.record_batch(columns))
    return pa.concat_batches(parts)


def _points(area: Ints, slot: Ints) -> Ints:
    """Negative where the area is."""
    return (area.astype(np.int64) << 32) + (slot & 0xFFFFFFFF)


@dataclass(frozen=True)
class Targets:
    """The known points by width of slot, target and position, padded with -1."""

    user_ids: pa.Array
    area_ids: pa.Array
    points: Ints

    @classmethod
    def of(cls, drawn: pa.Table) -> Targets:
        (user, user_ids), (area, area_ids) = encode(drawn["user_id"]), encode(drawn["area"])
        points = np.full((len(HOURS), len(user_ids), MOST_POINTS), -1, np.int64)
        width = np.searchsorted(HOURS, numbers(drawn["hours"]))
        points[width, user, numbers(drawn["position"])] = _points(area, numbers(drawn["slot"]))
        return cls(whole(user_ids), whole(area_ids), points)


def matches(users: pa.RecordBatch, targets: Targets, resolution: int) -> pa.RecordBatch:
    """How many known points another user has, for each row of the flattened `targets.points`."""

    def among(values: pa.Array, listed: pa.Array) -> Ints:
        return numbers(pc.index_in(values.cast(pa.string()), listed).fill_null(-1))

    (area, area_ids), hour = _areas(users, resolution), local_us(users) // HOUR_US
    area, own = among(area_ids, targets.area_ids)[area], among(users["user_id"], targets.user_ids)
    matched = np.concatenate(
        [
            longest_matches(_points(area, hour // hours), bounds_of(users["place"]), own, known)
            for hours, known in zip(HOURS, targets.points, strict=True)
        ]
    )
    row = np.flatnonzero(matched)
    return pa.record_batch({"row": row.astype(np.int32), "matched": matched[row]})
