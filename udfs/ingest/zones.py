"""The time zones of points."""

import pyarrow as pa

from habitus.udfs.shared.arrow import numbers


def zones_at(points: pa.RecordBatch) -> pa.RecordBatch:
    """Each point's time zone, from its first two columns: north and east in 0.001 degrees."""
    import tzfpy  # Its boundaries take a moment to load, and few ingests need them.

    north, east = (numbers(column) / 1000 for column in points.columns[:2])
    zones = [tzfpy.get_tz(lon, lat) or None for lat, lon in zip(north, east, strict=True)]
    return points.append_column("found_zone", pa.array(zones, pa.string()))
