"""The districts of the synthetic city, as a file of zones."""

import json
from pathlib import Path

from habitus.udfs.synth.visits import HEIGHT, SOUTH, WEST, WIDTH

# From north to south, and from west to east.
_NAMES = (
    ("Heath", "Northgate", "Orchards", "Quarry", "Airfield"),
    ("Millpond", "University", "Museums", "Foundry", "Eastfield"),
    ("Westfield", "Market", "Centre", "Riverside", "Docks"),
    ("Vineyards", "Hospital", "Old Town", "Gardens", "Salt Marsh"),
    ("Meadows", "Brickworks", "Southgate", "Lakeside", "Dunes"),
)


def write_districts(path: Path) -> None:
    """Write a 5 by 5 grid of named districts as GeoJSON, for the setting `movement.zones`."""

    def corner(row: int, column: int) -> list[float]:
        return [WEST + WIDTH * column / len(_NAMES), SOUTH + HEIGHT * (1 - row / len(_NAMES))]

    ring = (0, 0), (1, 0), (1, 1), (0, 1), (0, 0)
    features = [
        {
            "type": "Feature",
            "properties": {"name": name},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[corner(row + down, column + across) for down, across in ring]],
            },
        }
        for row, names in enumerate(_NAMES)
        for column, name in enumerate(names)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8")
