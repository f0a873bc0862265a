"""The risk of being identified: draws known points of some users, and looks for them in others.

A point is an area and a slot of time, for each slot width in HOURS. The users whose points are
drawn are the targets. A target is identified by some points if no other user has them all.
"""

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
    """Each visit's area as a position in the area ids, and those ids.

    The area is the place itself, or its H3 cell if the place was made of one user's coordinates.
    """
    lat, lon = flat(users["place_lat"]), flat(users["place_lon"])
    areas = AreaRule(None, resolution, False).areas(users["place_ids"].flatten(), lat, lon)
    return areas.code[shared_codes(users, "place", "place_ids")], plain(areas.ids).cast(pa.string())


def drawn_points(users: pa.RecordBatch, resolution: int, seed: int) -> pa.RecordBatch:
    """Each user's randomly drawn points for each slot width, as rows of DRAWN.

    Someone who knows p of a user's points is taken to know those with `position` below p.
    """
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
    """Pack each area and slot into one integer, which is negative if the area is -1."""
    return (area.astype(np.int64) << 32) + (slot & 0xFFFFFFFF)


@dataclass(frozen=True)
class Targets:
    """The targets' known points. `points` has shape (slot width, target, position); -1 pads it."""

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
    """For each slot width and target, the most leading known points that one other user has.

    The result has the columns of MATCHES. `row` is (position in HOURS) * targets + target, and rows
    with no match are left out.
    """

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
