"""Areas, by which visits are counted across users: places, H3 cells, or zones from a file."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.shared.jit import Flags, Floats, Ints
from habitus.udfs.shared.arrow import encode, numbers, plain
from habitus.udfs.trajectories.stays import OWN_PLACE


@dataclass(frozen=True)
class Zones:
    """shapely polygons, and for each its zone's name and a point inside that zone."""

    polygons: Any
    names: pa.Array
    lat: Floats
    lon: Floats


class Areas(NamedTuple):
    """The area of each of a list of places. All fields but `ids` have an entry for each place.

    `code` is the area's position in `ids`, or -1. `lat` and `lon` are the area's coordinates.
    """

    code: Ints
    ids: pa.Array
    lat: Floats
    lon: Floats
    # Whether the area is the place itself.
    is_place: Flags


def are_own(place_ids: pa.Array) -> Flags:
    """Whether each place was made by clustering one user's coordinates, and so is not shared."""
    code, labels = encode(place_ids)
    if not pa.types.is_string(labels.type):
        return np.zeros(len(code), bool)
    return np.append(numbers(pc.match_substring_regex(labels, OWN_PLACE)), False)[code]


def in_zones(lat: Floats, lon: Floats, zones: Zones) -> Areas:
    """The zone of each position. One in several polygons, as on a border, takes the first."""
    import shapely

    point, polygon = shapely.STRtree(zones.polygons).query(shapely.points(lon, lat), "intersects")
    first = np.full(len(lat), len(zones.polygons))
    np.minimum.at(first, point, polygon)
    code, ids = encode(zones.names)
    lat, lon = (np.append(axis, np.nan)[first] for axis in (zones.lat, zones.lon))
    return Areas(np.append(code, -1)[first], ids, lat, lon, np.zeros(len(lat), bool))


def in_cells(
    place_ids: pa.Array, lat: Floats, lon: Floats, by_cell: Flags, resolution: int
) -> Areas:
    """Each place as its own area, or its H3 cell if it is flagged `by_cell` and has coordinates."""
    code, ids = encode(place_ids)
    if not (rows := np.flatnonzero(by_cell & ~np.isnan(lat))).size:
        return Areas(code, ids, lat, lon, np.ones(len(code), bool))
    from h3.api import basic_str as h3

    positions = zip(lat[rows].tolist(), lon[rows].tolist(), strict=True)
    cell, cells = encode(pa.array([h3.latlng_to_cell(*each, resolution) for each in positions]))
    centres = np.array([h3.cell_to_latlng(each) for each in cells.to_pylist()])
    merged, all_ids = encode(pa.concat_arrays([plain(ids).cast(pa.string()), cells]))
    code, lat, lon = np.append(merged[: len(ids)], -1)[code], lat.copy(), lon.copy()
    code[rows], (lat[rows], lon[rows]) = merged[len(ids) + cell], centres[cell].T
    return Areas(code, all_ids, lat, lon, ~by_cell | np.isnan(lat))


@dataclass(frozen=True)
class AreaRule:
    """How places are mapped to areas.

    With `zones`, a place's area is its zone. Otherwise a place that was made of one user's
    coordinates is replaced by its H3 cell at `resolution`, as is every place if `always_by_cell`.
    Any other place is its own area.
    """

    zones: Zones | None
    resolution: int
    always_by_cell: bool

    def areas(self, place_ids: pa.Array, lat: Floats, lon: Floats) -> Areas:
        if self.zones:
            return in_zones(lat, lon, self.zones)
        by_cell = np.full(len(lat), True) if self.always_by_cell else are_own(place_ids)
        return in_cells(place_ids, lat, lon, by_cell, self.resolution)
