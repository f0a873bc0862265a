"""Encounters from visits: two users at one place at one time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import MINUTE_US
from habitus.native import trajectories as stays
from habitus.native.encounters import contacts
from habitus.native.shared import sphere
from habitus.native.shared.arrays import order_within
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import (
    bounds_of,
    cuts,
    encode,
    encode_in_order,
    flat,
    numbers,
    owners,
    shared_codes,
)
from habitus.udfs.trajectories.unpacking import by_visit

if TYPE_CHECKING:
    from habitus.jobs.encounters.spec import EncounterSettings

STAYS = "user_id string, place string, time_us bigint, end_us bigint, utc_offset_s int"
ESTIMATE = "arrivals bigint, crowded bigint, encounters bigint"
ENCOUNTERS = "user_a string, user_b string, time_us bigint, end_us bigint, utc_offset_s int"
_ARRIVALS_AT_ONCE, _ENCOUNTERS_AT_ONCE = 100_000, 500_000


def stays_of(users: pa.RecordBatch, settings: EncounterSettings) -> pa.RecordBatch:
    """Rows of STAYS. A user's visits to one place that overlap become one stay."""
    bounds, start_us = bounds_of(users["place"]), flat(users["time_us"])
    assumed_us = start_us + round(settings.visit_minutes * MINUTE_US)
    end_us = numbers(pc.coalesce(by_visit(users, "end_us"), assumed_us))
    place, place_ids = shared_codes(users, "place", "place_ids"), users["place_ids"].flatten()
    order, place_bounds = order_within(place, start_us, len(place_ids))
    start_us, end_us = start_us[order], np.maximum(end_us, start_us + 1)[order]
    first = np.flatnonzero(contacts.begins_anew(start_us, end_us, place_bounds, -1))
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(owners(bounds)[order[first]]),
            "place": place_ids.take(place[order[first]]),
            "time_us": start_us[first],
            "end_us": np.maximum.reduceat(end_us, first),
            "utc_offset_s": flat(users["utc_offset_s"])[order[first]],
        }
    )


def shared_places(batches: Iterator[pa.RecordBatch], radius_m: float) -> Iterator[pa.RecordBatch]:
    """Cluster all users' own places into places that they share."""
    if parts := list(batches):
        places = pa.concat_batches(parts).sort_by("place")
        points = sphere.unit_vectors(numbers(places["lat"]), numbers(places["lon"]))
        first = stays.first_of_place(points, np.array([0, len(points)], np.int32), float(radius_m))
        yield pa.record_batch({"place": places["place"], "shared": places["place"].take(first)})


def _by_place(parts: list[pa.RecordBatch]) -> tuple[dict[str, Ints], Ints, pa.Array]:
    """A partition's stays in order of place, start and user; the places' bounds; the user ids."""
    rows = pa.Table.from_batches(parts)
    place, place_ids = encode(rows["place"])
    user, user_ids = encode_in_order(rows["user_id"])
    by_user = np.argsort(user, kind="stable")
    order, bounds = order_within(place[by_user], numbers(rows["time_us"])[by_user], len(place_ids))
    columns = {name: numbers(rows[name]) for name in ("time_us", "end_us", "utc_offset_s")} | {
        "user": user
    }
    return {name: values[by_user[order]] for name, values in columns.items()}, bounds, user_ids


def estimate(batches: Iterator[pa.RecordBatch], max_present: int) -> Iterator[pa.RecordBatch]:
    """How many encounters a partition of whole places would make."""
    if parts := list(batches):
        rows, bounds, _ = _by_place(parts)
        no_room = np.empty((0, 2), np.int64)
        found, crowded = contacts.co_presences(
            rows["time_us"], rows["end_us"], bounds, max_present, no_room
        )
        yield pa.record_batch(
            {"arrivals": [len(rows["user"])], "crowded": [crowded], "encounters": [found]}
        )


def derive(batches: Iterator[pa.RecordBatch], max_present: int) -> Iterator[pa.RecordBatch]:
    """The encounters of a partition of whole places, a few places at a time."""
    if not (parts := list(batches)):
        return
    rows, bounds, user_ids = _by_place(parts)
    for first, last in cuts(bounds, _ARRIVALS_AT_ONCE):
        some = rows["time_us"], rows["end_us"], bounds[first : last + 1], max_present
        pairs = np.empty((contacts.co_presences(*some, np.empty((0, 2), np.int64))[0], 2), np.int64)
        contacts.co_presences(*some, pairs)
        for start in range(0, len(pairs), _ENCOUNTERS_AT_ONCE):
            yield _encounters(pairs[start : start + _ENCOUNTERS_AT_ONCE], rows, user_ids)


def _encounters(pairs: Ints, rows: dict[str, Ints], user_ids: pa.Array) -> pa.RecordBatch:
    pairs = pairs[np.not_equal(*rows["user"][pairs].T)]
    users, arrival = np.sort(rows["user"][pairs]), pairs[:, 1]
    return pa.record_batch(
        {
            "user_a": user_ids.take(users[:, 0]),
            "user_b": user_ids.take(users[:, 1]),
            "time_us": rows["time_us"][arrival],
            "end_us": rows["end_us"][pairs].min(axis=1),
            "utc_offset_s": rows["utc_offset_s"][arrival],
        }
    )
