"""The places that people share: their own ids, H3 cells, or the polygons of a file of zones."""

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
    """For each of some places, its area as a position in `ids`, or -1; and where that area is."""

    code: Ints
    ids: pa.Array
    lat: Floats
    lon: Floats
    # Whether the area is the place itself.
    is_place: Flags


def are_own(place_ids: pa.Array) -> Flags:
    """Whether each place was made of one user's coordinates."""
    code, labels = encode(place_ids)
    if not pa.types.is_string(labels.type):
        return np.zeros(len(code), bool)
    return np.append(numbers(pc.match_substring_regex(labels, OWN_PLACE)), False)[code]


def in_zones(lat: Floats, lon: Floats, zones: Zones) -> Areas:
    """A place that lies in several polygons, as on a border, is in the first of them."""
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
    """The places themselves, except those `by_cell`, which give way to their H3 cells."""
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
    """Zones if there are any. Otherwise cells, for all places or for users' own ones."""

    zones: Zones | None
    resolution: int
    always_by_cell: bool

    def areas(self, place_ids: pa.Array, lat: Floats, lon: Floats) -> Areas:
        if self.zones:
            return in_zones(lat, lon, self.zones)
        by_cell = np.full(len(lat), True) if self.always_by_cell else are_own(place_ids)
        return in_cells(place_ids, lat, lon, by_cell, self.resolution)
