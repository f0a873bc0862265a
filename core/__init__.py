"""Motifs, predictability and regularity of human behaviour, from raw records to Delta tables.

Each name is imported when it is first used, so `import habitus` loads no engine and no numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from habitus.model.errors import HabitusError

if TYPE_CHECKING:
    from habitus.api.analyses import (
        compare,
        encounters,
        forecast,
        motifs,
        movement,
        predictability,
        profiles,
        quality,
        regularity,
        risk,
        usage,
    )
    from habitus.api.forecasts import forecast_accuracy, next_places
    from habitus.api.graphs import encounter_graph, location_graph
    from habitus.api.lakes import open_lake
    from habitus.api.measures import entropy, graph_features, irregularity
    from habitus.api.movement import (
        day_shapes,
        flows,
        homes,
        jump_lengths,
        mobility,
        radius_of_gyration,
        stays,
        trips,
    )
    from habitus.api.risk import unicity
    from habitus.api.sql import register_udfs
    from habitus.engine.choice import session

__version__ = "0.1.0"
__all__ = [
    "HabitusError",
    "compare",
    "day_shapes",
    "encounter_graph",
    "encounters",
    "entropy",
    "flows",
    "forecast",
    "forecast_accuracy",
    "graph_features",
    "homes",
    "irregularity",
    "jump_lengths",
    "location_graph",
    "mobility",
    "motifs",
    "movement",
    "next_places",
    "open_lake",
    "predictability",
    "profiles",
    "quality",
    "radius_of_gyration",
    "register_udfs",
    "regularity",
    "risk",
    "session",
    "stays",
    "trips",
    "unicity",
    "usage",
]

_MODULES = {
    "api.analyses": (
        *("quality", "movement", "motifs", "predictability", "regularity"),
        *("forecast", "encounters", "usage", "profiles", "risk", "compare"),
    ),
    "api.forecasts": ("forecast_accuracy", "next_places"),
    "api.graphs": ("encounter_graph", "location_graph"),
    "api.lakes": ("open_lake",),
    "api.measures": ("entropy", "graph_features", "irregularity"),
    "api.movement": (
        *("stays", "trips", "homes", "mobility", "flows", "day_shapes"),
        *("radius_of_gyration", "jump_lengths"),
    ),
    "api.risk": ("unicity",),
    "api.sql": ("register_udfs",),
    "engine.choice": ("session",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"habitus.{module}"), name)
    raise AttributeError(f"module 'habitus' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
