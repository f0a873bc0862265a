"""Packs ordered visits into one row a user."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import DAY_US
from habitus.native.shared import sphere
from habitus.native.shared.arrays import count_distinct, renumber
from habitus.native.shared.jit import Ints
from habitus.native.trajectories import first_positions
from habitus.udfs.shared.arrow import (
    as_lists,
    bounds_from,
    bounds_of,
    encode_in_order,
    flat,
    look_up,
    nullable,
    on_local_clock,
)
from habitus.udfs.shared.strays import Bulk
from habitus.udfs.trajectories.ordering import NO_END, Visits, ordered
from habitus.udfs.trajectories.stays import as_visits

if TYPE_CHECKING:
    from habitus.jobs.trajectories.spec import TrajectorySettings

_ENGAGEMENT_DAYS = 30
_ACTIVE_DAY_VISITS = 2


def sequences(visits: Visits) -> dict[str, pa.Array]:
    """The columns of `trajectories` on times, places and activities, as far as `visits` has those.

    `place_ids` is left dictionary-encoded, so that no text is copied until it is needed.
    """
    names = visits.labels["location_id"]
    place, distinct, place_bounds = renumber(visits["location_id"], visits.bounds, len(names))
    columns = {
        "user_id": visits.user_ids,
        "visits": pa.array(np.diff(visits.bounds)),
        "locations": pa.array(np.diff(place_bounds)),
        "place": as_lists(place, visits.bounds),
        "place_ids": as_lists(
            pa.DictionaryArray.from_arrays(distinct, names, safe=False), place_bounds
        ),
    }
    for name in {"time_us", "utc_offset_s"} & set(visits.columns):
        columns[name] = as_lists(visits[name], visits.bounds)
    if "direction" in visits.columns:
        columns["direction"] = _directions(visits)
    if "end_us" in visits.columns:
        columns["end_us"] = _ends(visits)
    return columns | _activities(visits) if "activity" in visits.columns else columns


def positions(visits: Visits, place: Ints, place_bounds: Ints) -> dict[str, pa.Array]:
    """The centroid of each user's visits to each place; and the visits' own, where they differ."""
    lat, lon, places = visits["lat"], visits["lon"], int(place_bounds[-1])
    place_lat, place_lon, varies = first_positions(place, lat, lon, places)
    own = dict.fromkeys(("lat", "lon"), pa.nulls(len(visits.user_ids), pa.list_(pa.float64())))
    if varies.any():
        rows = np.flatnonzero(varies[place])
        centres = sphere.centroids(sphere.unit_vectors(lat[rows], lon[rows]), place[rows], places)
        place_lat[varies], place_lon[varies] = sphere.degrees(centres[varies])
        is_exact = ~np.logical_or.reduceat(varies, place_bounds[:-1])
        lengths = np.diff(visits.bounds)
        kept, bounds = np.repeat(~is_exact, lengths), bounds_from(lengths * ~is_exact)
        own = {axis: as_lists(nullable(visits[axis][kept]), bounds, is_exact) for axis in own}
    return own | {
        "place_lat": as_lists(nullable(place_lat), place_bounds),
        "place_lon": as_lists(nullable(place_lon), place_bounds),
    }


def radii(visits: Visits) -> pa.Array:
    """Each user's radius of gyration in metres."""
    return nullable(sphere.radius_of_gyration_m(visits["lat"], visits["lon"], visits.bounds))


def batch_places(visits: Visits, columns: dict[str, pa.Array]) -> tuple[Ints, Ints]:
    """Each visit's position among all users' places, and each user's bounds among those."""
    place_bounds = bounds_of(columns["place_ids"])
    first = np.repeat(place_bounds[:-1], np.diff(visits.bounds))
    return flat(columns["place"]) + first, place_bounds


def _calendar(visits: Visits, bulk: Bulk) -> dict[str, pa.Array]:
    """The columns on each user's days. Only `active_days` counts days that are stray."""
    day = (on_local_clock(visits["time_us"], visits["utc_offset_s"]) // DAY_US).astype(np.int32)
    active_days, bounds = count_distinct(day, visits.bounds, 1), visits.bounds
    if bulk.stray_rows:
        inside = np.flatnonzero((bulk.first_day <= day) & (day <= bulk.last_day))
        day, bounds = day[inside], np.searchsorted(inside, bounds).astype(np.int32)
    dated = np.diff(bounds) > 0
    first, last = np.zeros((2, len(dated)), np.int32)
    first[dated] = np.minimum.reduceat(day, bounds[:-1][dated])
    last[dated] = np.maximum.reduceat(day, bounds[:-1][dated])
    busy_days = count_distinct(day, bounds, _ACTIVE_DAY_VISITS)
    return {
        "first_day": pa.array(first, pa.date32(), mask=~dated),
        "last_day": pa.array(last, pa.date32(), mask=~dated),
        "active_days": pa.array(active_days),
        "engagement": pa.array(busy_days * _ENGAGEMENT_DAYS / (last - first + 1), mask=~dated),
    }


def _directions(visits: Visits) -> pa.Array:
    has_taps = np.logical_or.reduceat(visits["direction"] > 0, visits.bounds[:-1])
    if not has_taps.any():
        return pa.nulls(len(visits.user_ids), pa.list_(pa.int32()))
    return pc.if_else(has_taps, as_lists(visits["direction"].astype(np.int32), visits.bounds), None)


def _activities(visits: Visits) -> dict[str, pa.Array]:
    names = visits.labels["activity"]
    activity, distinct, bounds = renumber(visits["activity"], visits.bounds, len(names))
    return {
        "activity": as_lists(activity, visits.bounds),
        "activities": as_lists(names.take(distinct), bounds),
    }


def _greatest_label(visits: Visits, name: str, place: Ints, places: int) -> pa.Array:
    rank, labels = encode_in_order(visits.labels[name])
    greatest = np.full(places, -1)
    np.maximum.at(greatest, place, np.append(rank, -1)[visits[name]])
    return look_up(labels, greatest)


def _ends(visits: Visits) -> pa.Array:
    missing = visits["end_us"] == NO_END
    if missing.all():
        return pa.nulls(len(visits.user_ids), pa.list_(pa.int64()))
    if not missing.any():
        return as_lists(visits["end_us"], visits.bounds)
    ends = as_lists(pa.array(visits["end_us"], mask=missing), visits.bounds)
    return pc.if_else(np.logical_and.reduceat(missing, visits.bounds[:-1]), None, ends)


def pack(visits: Visits, bulk: Bulk) -> dict[str, pa.Array]:
    """Every column of `trajectories`."""
    columns = sequences(visits)
    place, place_bounds = batch_places(visits, columns)
    places = int(place_bounds[-1])
    category = pc.coalesce(
        _greatest_label(visits, "category", place, places),
        _greatest_label(visits, "activity", place, places),
    )
    return (
        columns
        | positions(visits, place, place_bounds)
        | _calendar(visits, bulk)
        | {
            "radius_of_gyration_m": radii(visits),
            "place_ids": as_lists(columns["place_ids"].values.dictionary_decode(), place_bounds),
            "place_categories": as_lists(category, place_bounds),
            "place_visits": as_lists(np.bincount(place).astype(np.int32), place_bounds),
        }
    )


def pack_partition(
    batches: Iterator[pa.RecordBatch],
    row_kind: str,
    settings: TrajectorySettings,
    bulk: Bulk,
    schema: pa.Schema,
) -> Iterator[pa.RecordBatch]:
    """Pack a partition that holds all the rows of its users, in any order.

    `schema` is that of `trajectories` with a column `passings`. The number of passings that were
    left out comes in one more row, which has no user.
    """
    if rows := list(batches):
        visits, passings = as_visits(ordered(pa.Table.from_batches(rows)), row_kind, settings)
        if users := len(visits.user_ids):
            columns = pack(visits, bulk) | {"passings": pa.nulls(users, pa.int64())}
            yield pa.record_batch(columns).select(schema.names).cast(schema)
        if passings:
            yield pa.RecordBatch.from_pylist([{"passings": passings}], schema)
