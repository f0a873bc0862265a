"""Sums for each area, from which the tables `places` and `home_areas` follow."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.shared import sphere
from habitus.udfs.movement.areas import AreaRule, Areas, in_cells, in_zones
from habitus.udfs.shared.arrow import (
    bounds_of,
    column_names,
    flat,
    look_up,
    nullable,
    numbers,
    owners,
    whole,
)

AREA_SUMS = (
    "location_id string, category string, is_place boolean, visits bigint, users bigint, "
    "bits double, x double, y double, z double"
)
ANCHOR_AREAS = "role string, location_id string, lat double, lon double"


def area_sums(users: pa.RecordBatch, rule: AreaRule) -> pa.RecordBatch:
    """A row of AREA_SUMS for each area that the batch visits. The sums add up across batches.

    `bits` is the sum over users of n log2 n, where n is the user's visits to the area. `x`, `y` and
    `z` are the sum of the visits' positions as unit vectors.
    """
    areas = rule.areas(
        users["place_ids"].flatten(), flat(users["place_lat"]), flat(users["place_lon"])
    )
    owner, visits = owners(bounds_of(users["place_ids"])), flat(users["place_visits"])
    points = np.nan_to_num(sphere.unit_vectors(areas.lat, areas.lon)) * visits[:, None]
    category = pc.if_else(areas.is_place, users["place_categories"].flatten(), None)
    columns = {"area": areas.code, "user": owner, "visits": visits, "category": category}
    rows = pa.table(
        columns | {"is_place": areas.is_place} | dict(zip("xyz", points.T, strict=True))
    )
    how = {"visits": "sum", "category": "max", "is_place": "all"} | dict.fromkeys("xyz", "sum")

    def grouped(rows: pa.Table, keys: list[str], how: dict[str, str]) -> pa.Table:
        found = rows.group_by(keys, use_threads=False).aggregate(list(how.items()))
        return found.rename_columns({f"{name}_{way}": name for name, way in how.items()})

    if not areas.is_place.all():  # Several of a user's places may then be in one area.
        rows = grouped(rows.filter(areas.code >= 0), ["area", "user"], how)
    own = numbers(rows["visits"])
    rows = rows.append_column("bits", pa.array(own * np.log2(own)))
    sums = grouped(rows, ["area"], how | {"bits": "sum", "user": "count"})
    found = {"location_id": areas.ids.take(sums["area"]), "users": sums["user"]}
    names = column_names(AREA_SUMS)
    return pa.record_batch(
        {name: whole(found[name] if name in found else sums[name]) for name in names}
    )


def _anchor_areas(people: pa.RecordBatch, role: str, rule: AreaRule) -> Areas:
    lat, lon = numbers(people[f"{role}_lat"]), numbers(people[f"{role}_lon"])
    if rule.zones:
        return in_zones(lat, lon, rule.zones)
    return in_cells(people[role], lat, lon, ~numbers(people["is_card"]), rule.resolution)


def anchor_areas(people: pa.RecordBatch, rule: AreaRule) -> pa.RecordBatch:
    """A row of ANCHOR_AREAS for each home and each workplace in `people`, rows of `mobility`.

    A home's own id or position could reveal an address, so it is replaced by its zone or, without
    zones, by its H3 cell. Only a fare card's station and a place with no coordinates are exempt
    from the cell, and keep their own ids.
    """
    found = []
    for role in "home", "work":
        areas = _anchor_areas(people, role, rule)
        columns = {
            "role": pa.repeat(role, len(people)),
            "location_id": look_up(areas.ids, areas.code),
            "lat": nullable(areas.lat),
            "lon": nullable(areas.lon),
        }
        found.append(pa.record_batch(columns).filter(areas.code >= 0))
    return pa.concat_batches(found)
