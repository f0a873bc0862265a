"""Motifs, predictability and regularity of human behaviour, from raw records to Delta tables.

Each name is imported when it is first used, so `import habitus` loads no engine and no numba.
"""

from habitus.model.errors import HabitusError
lazy from habitus.api.analyses import (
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
lazy from habitus.api.forecasts import forecast_accuracy, next_places
lazy from habitus.api.graphs import encounter_graph, location_graph
lazy from habitus.api.lakes import open_lake
lazy from habitus.api.measures import entropy, graph_features, irregularity
lazy from habitus.api.movement import (
    day_shapes,
    flows,
    homes,
    jump_lengths,
    mobility,
    radius_of_gyration,
    stays,
    trips,
)
lazy from habitus.api.risk import unicity
lazy from habitus.api.sql import register_udfs
lazy from habitus.engine.choice import session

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


def __dir__() -> list[str]:
    return __all__
