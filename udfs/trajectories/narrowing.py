"""Keeps some of the visits of packed trajectories, and recomputes the other columns from those."""

import numpy as np
import pyarrow as pa

from habitus.model.selection import WEEKENDS, Selection
from habitus.model.units import DAY_US
from habitus.native.shared.arrays import order_within
from habitus.native.shared.chance import uniforms
from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.shared.arrow import (
    bounds_of,
    flat,
    hour_of_week,
    is_weekend,
    local_us,
    numbers,
    owners,
    shared_codes,
    user_keys,
)
from habitus.udfs.shared.strays import Bulk
from habitus.udfs.trajectories.ordering import NO_END, Visits
from habitus.udfs.trajectories.packing import pack
from habitus.udfs.trajectories.taps import directions
from habitus.udfs.trajectories.unpacking import by_visit, coordinates

_ENDS = ("first_day", "last_day")


def _are_chosen(clock_us: Ints, selection: Selection) -> Flags:
    day, (first, last) = clock_us // DAY_US, selection.span.day_numbers
    chosen = (first <= day) & (day <= last)
    return chosen & (is_weekend(day) == (selection.days == WEEKENDS)) if selection.days else chosen


def repacked(users: pa.RecordBatch, kept: Flags, schema: pa.Schema) -> pa.RecordBatch:
    """The trajectories of the `kept` visits. A place's category stays that of all its visits."""
    if not kept.any():
        return pa.RecordBatch.from_pylist([], schema)
    place = shared_codes(users, "place", "place_ids")
    columns = {
        "time_us": flat(users["time_us"]),
        "end_us": numbers(by_visit(users, "end_us").fill_null(NO_END)),
        "utc_offset_s": flat(users["utc_offset_s"]),
        "direction": directions(users),
        "location_id": place,
        "category": place,
        "activity": shared_codes(users, "activity", "activities"),
    }
    columns["lat"], columns["lon"] = coordinates(users, place)
    lists = {"location_id": "place_ids", "category": "place_categories", "activity": "activities"}
    labels = {name: users[column].flatten() for name, column in lists.items()}
    visits = Visits(users["user_id"], bounds_of(users["place"]), columns, labels)
    # No stray day lies between any two users' first and last days.
    first, last = (numbers(users[end].drop_null().cast(pa.int32())) for end in _ENDS)
    bulk = Bulk(int(first.min(initial=2**30)), int(last.max(initial=0)), stray_rows=1)
    packed = pa.record_batch(pack(visits.take(np.flatnonzero(kept)), bulk))
    return packed.select(schema.names).cast(schema)


def on_days(users: pa.RecordBatch, selection: Selection, schema: pa.Schema) -> pa.RecordBatch:
    """The visits that begin on the selection's local dates."""
    return repacked(users, _are_chosen(local_us(users), selection), schema)


def shortened(users: pa.RecordBatch, schema: pa.Schema, seed: int) -> pa.RecordBatch:
    """Cut each history to the number of visits in its column `wanted`, by days drawn at random.

    Whole days keep the order of visits. Drawing them from the whole history keeps its span, over
    which people's places drift.
    """
    bounds = bounds_of(users["place"])
    user, day = owners(bounds), (local_us(users) // DAY_US).astype(np.uint64)
    draw = uniforms(user_keys(users["user_id"], seed)[user] + day, 1)[:, 0]
    rank = np.arange(len(user)) - bounds[user]
    order, _ = order_within(user, ((draw * 2**36).astype(np.int64) << 26) + rank, len(users))
    kept = np.empty(len(user), bool)
    kept[order] = rank < numbers(users["wanted"])[user]
    return repacked(users, kept, schema)


def visits_by_hour(users: pa.RecordBatch, selection: Selection) -> pa.RecordBatch:
    """The number of visits in each hour of the week, on the selection's days."""
    clock_us = local_us(users)
    visits = np.bincount(hour_of_week(clock_us[_are_chosen(clock_us, selection)]))
    slot = np.flatnonzero(visits)
    return pa.record_batch({"slot": slot.astype(np.int32), "rows": visits[slot]})
