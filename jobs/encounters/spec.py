"""The settings, inputs and tables of the encounters job."""

from typing import Annotated

from pydantic import Field

from habitus.jobs.encounters.tables import ENCOUNTER_TABLES
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class EncounterSettings(Section):
    max_row_hours: float = Field(default=24, gt=0, le=1e5)
    """Longer rows are taken for unclosed records, and are left out and counted."""
    snapshot_hours: tuple[Annotated[int, Field(ge=1, le=8760)], ...] = Field(
        default=(24,), min_length=1, max_length=12
    )
    """The snapshot sizes at which PECs are mined. RECs' broadcasts use the first."""
    min_support: int = Field(default=4, ge=2)
    """A PEC recurs in at least this many snapshots."""
    max_period: int = Field(default=30, ge=1, le=1000)
    """A PEC's period is at most this many snapshots."""
    merge_minutes: float = Field(default=10, ge=0, le=1e6)
    """A pair's row that starts this soon after their last one ended continues that encounter."""
    max_diversity: float = Field(default=0.2, ge=0)
    """An encounter is regular only where the windows' intervals vary at most this much."""
    tolerance_minutes: float = Field(default=60, ge=0, le=1e6)
    """It also needs an encounter this near its time in every window."""
    mask_minutes: float = Field(default=30, gt=0, le=720)
    """A mask reaches this far to each side of a regular encounter."""
    max_community_edges: int = Field(default=20_000_000, ge=1)
    """The job refuses a network whose PECs, or RECs, would list more edges in all."""
    max_measured_members: int = Field(default=5000, ge=2, le=100_000)
    """Larger communities have no diameter or broadcast time."""
    from_visits: bool = False
    """Derive the encounters from users' overlapping visits, in place of the ingested ones."""
    visit_minutes: float = Field(default=10, gt=0, le=1e6)
    """How long a visit with no end lasts, when encounters are derived."""
    max_present: int = Field(default=50, ge=1)
    """An arrival that finds more people present makes no encounters."""
    max_derived: int = Field(default=100_000_000, ge=1)
    """The job refuses to derive more encounters."""
    protocol: bool = False
    """Also simulate the decentralised detection protocol."""
    max_protocol_users: int = Field(default=500, ge=2)
    """The simulation refuses more users."""
    max_protocol_steps: int = Field(default=200_000_000, ge=1)
    """The simulation gives up after this many meetings and comparisons of communities."""


def _reads(settings: Settings) -> Reads:
    source = "trajectories" if settings[EncounterSettings].from_visits else "encounters"
    periods = "regularity.windows", "regularity.start"
    strays = "trajectories.stray_gap_days", "trajectories.stray_share"
    return Reads((source,), settings=("seed", *periods, *strays))


JOB = Job(
    "encounters",
    "Find the groups who meet periodically or regularly, and how fast news spreads in them.",
    EncounterSettings,
    _reads,
    ENCOUNTER_TABLES,
)
