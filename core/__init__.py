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
        motifs,
        predictability,
        profiles,
        quality,
        regularity,
        usage,
    )
    from habitus.api.graphs import encounter_graph, location_graph
    from habitus.api.lakes import open_lake
    from habitus.api.measures import entropy, graph_features, irregularity
    from habitus.api.sql import register_udfs
    from habitus.engine.choice import session

__version__ = "0.1.0"
__all__ = [
    "HabitusError",
    "compare",
    "encounter_graph",
    "encounters",
    "entropy",
    "graph_features",
    "irregularity",
    "location_graph",
    "motifs",
    "open_lake",
    "predictability",
    "profiles",
    "quality",
    "register_udfs",
    "regularity",
    "session",
    "usage",
]

_MODULES = {
    "api.analyses": (
        *("quality", "motifs", "predictability", "regularity"),
        *("encounters", "usage", "profiles", "compare"),
    ),
    "api.graphs": ("encounter_graph", "location_graph"),
    "api.lakes": ("open_lake",),
    "api.measures": ("entropy", "graph_features", "irregularity"),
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
