"""The points of GeoJSON and GeoParquet, which have to be in degrees."""

import json
import re
from typing import Any

import pyarrow as pa

from habitus.ingest.read.fields import FIELDS
from habitus.ingest.read.limits import UnreadableError

# WGS 84, and the European and North American systems that lie within two metres of it.
_IN_DEGREES = re.compile(r"CRS:?84|\b(4326|4979|4258|4269)$")
_AXES = {name for axis in ("lat", "lon") for name in (axis, *FIELDS[axis].synonyms.split())}


def feature_values(feature: dict[str, Any]) -> dict[str, Any]:
    """A GeoJSON feature's properties and id.

    If the feature is a point, its `lat` and `lon` replace any coordinates among the properties.
    """
    properties, geometry = feature.get("properties"), feature["geometry"]
    values = dict(properties) if isinstance(properties, dict) else {}
    if "id" in feature:
        values.setdefault("id", feature["id"])
    match geometry:
        case {"type": "Point", "coordinates": [lon, lat, *_]}:
            values = {key: value for key, value in values.items() if key.lower() not in _AXES}
            return values | {"lat": lat, "lon": lon}
    return values


def require_degrees(system: str) -> None:
    if not _IN_DEGREES.search(system):
        raise UnreadableError(
            f"has its coordinates in {system[:80]}; save it in degrees of WGS 84 (EPSG:4326), as "
            "GeoPandas does with to_crs(4326)."
        )


def geometry_column(schema: pa.Schema) -> str | None:
    """The name of a table's main geometry column, if its GeoParquet metadata gives one.

    Raises if the metadata names a coordinate system other than WGS 84 or a close equivalent.
    """
    if not (described := (schema.metadata or {}).get(b"geo")):
        return None
    match json.loads(described):
        case {"primary_column": str(name), "columns": dict(columns)} if name in schema.names:
            match columns.get(name, {}).get("crs"):
                case {"id": {"authority": authority, "code": code}}:
                    require_degrees(f"{authority}:{code}")
                case {"type": "ProjectedCRS", "name": str(system)}:
                    require_degrees(system)
            return name
    return None
