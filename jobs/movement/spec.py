"""The settings, inputs and tables of the movement job."""

from typing import Annotated

from pydantic import AfterValidator, Field

from habitus.jobs.movement.tables import MOVEMENT_TABLES, STAYS, TRIPS
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads

_Hour = Annotated[float, Field(ge=0, le=24)]
_Starts = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=24)], ...],
    AfterValidator(lambda hours: tuple(sorted(set(hours)))),
]
# The settings that decide where home and work are.
ANCHOR_SETTINGS = tuple(
    f"movement.{name}" for name in ("night_hours", "work_hours", "min_days", "residences")
)


class MovementSettings(Section):
    trip_gap_hours: float = Field(default=12, gt=0, le=1e6)
    """Successive visits at different places are a trip if at most this many hours lie between."""
    night_hours: tuple[_Hour, _Hour] = (22, 6)
    """Home is the place where a user is seen on the most nights, between these local hours."""
    work_hours: tuple[_Hour, _Hour] = (10, 16)
    """Work is the place other than home visited on the most weekdays between these local hours."""
    min_days: int = Field(default=3, ge=1, le=100_000)
    """A place must be visited on at least this many nights or weekdays to be home or work."""
    residences: tuple[str, ...] = ("Residence", "Residential", "Home")
    """If a user's visits have activities, only a place with one of these activities can be home."""
    k_places: int = Field(default=2, ge=1, le=1000)
    """`k_radius_m` is the radius of gyration of this many commonest places."""
    band_hours: _Starts = Field(default=(0, 7, 10, 16, 19), min_length=1)
    """The local hours at which the bands of `flow_times` start."""
    zones: str | None = None
    """A GeoJSON file of polygons. Places and flows are then counted by the zone they lie in."""
    zone_property: str | None = None
    """The property that names a zone. By default it is the first that tells all zones apart."""
    by_cell: bool = False
    """Use H3 cells even for places that people share, such as venues."""
    h3_resolution: int = Field(default=8, ge=0, le=15)
    """The size of the cells of `places` and `flows`. At 8, a cell is about 0.7 square km."""
    home_resolution: int = Field(default=7, ge=0, le=15)
    """The size of the cells of `home_areas`. At 7, a cell is about 5 square km."""


def _reads(settings: Settings) -> Reads:
    zones = settings[MovementSettings].zones
    return Reads(
        ("trajectories",), settings=("motifs.day_start_hour",), user_files=(zones,) if zones else ()
    )


JOB = Job(
    "movement",
    "Find where people go: stays, places, homes, workplaces, trips and flows.",
    MovementSettings,
    _reads,
    MOVEMENT_TABLES,
    views=(STAYS, TRIPS),
)
