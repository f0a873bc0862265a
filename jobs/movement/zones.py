"""Reads the GeoJSON file of zones that `movement.zones` names."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from habitus.jobs.movement.spec import MovementSettings
from habitus.model.errors import HabitusError, unknown
from habitus.udfs.movement.areas import AreaRule, Zones

_MAX_MEGABYTES = 500


def area_rule(settings: MovementSettings) -> AreaRule:
    """The rule that maps a place to its area in `places` and `flows`: itself, a cell or a zone."""
    zones = read_zones(Path(settings.zones), settings.zone_property) if settings.zones else None
    return AreaRule(zones, settings.h3_resolution, settings.by_cell)


def read_zones(path: Path, name_property: str | None) -> Zones:
    """The file's polygons, each with its zone's name and a point inside that zone.

    Features with the same name are one zone, whose point lies in the largest of them.
    """
    import shapely
    from shapely.geometry import shape

    try:
        if path.stat().st_size > _MAX_MEGABYTES * 10**6:
            raise HabitusError(f"{path} is over {_MAX_MEGABYTES} MB; simplify its polygons.")
        features = [each for each in json.loads(path.read_bytes())["features"] if each["geometry"]]
        polygons = np.array([shape(each["geometry"]) for each in features])
    except OSError as error:
        raise HabitusError(f"Cannot read the zones in {path} ({error.strerror}).") from None
    except ValueError, LookupError, TypeError, AttributeError, shapely.errors.ShapelyError:
        raise HabitusError(
            f"{path} is not a GeoJSON FeatureCollection in UTF-8; save it as one."
        ) from None
    if not features or (shapely.get_dimensions(polygons) < 2).any():
        raise HabitusError(f"Zones are polygons, and {path} holds points, lines or nothing.")
    if (np.abs(shapely.total_bounds(polygons)) > [180.001, 90, 180.001, 90]).any():
        raise HabitusError(
            f"The zones in {path} are not in degrees of longitude and latitude; save them in "
            "WGS 84 (EPSG:4326)."
        )
    names = _names(features, name_property)
    polygons = shapely.make_valid(polygons)
    largest = {names[at]: at for at in np.argsort(shapely.area(polygons), kind="stable")}
    inside = shapely.point_on_surface(polygons[[largest[name] for name in names]])
    return Zones(polygons, pa.array(names), shapely.get_y(inside), shapely.get_x(inside))


def _names(features: list[dict[str, Any]], chosen: str | None) -> list[str]:
    """Each feature's name: its `chosen` property, or else one that is different for every feature.

    Properties whose key contains "name" are tried first, then the others, then the ids. If none
    will do, the zones are numbered.
    """
    rows = [{"id": each.get("id")} | (each.get("properties") or {}) for each in features]
    keys = [key for key in rows[0] if all(row.get(key) not in (None, "") for row in rows)]
    if chosen and chosen not in keys:
        raise unknown("property that every zone has called", chosen, keys)
    keys.sort(key=lambda key: ("name" not in key.lower(), key == "id"))
    for key in [chosen] if chosen else keys:
        names = [str(row[key]) for row in rows]
        if chosen or len(set(names)) == len(names):
            return names
    return [f"zone {number}" for number in range(1, len(rows) + 1)]
