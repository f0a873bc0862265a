"""The settings, inputs and tables of the trajectories job."""

from pydantic import Field

from habitus.jobs.trajectories.tables import TRAJECTORY_TABLES
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class TrajectorySettings(Section):
    scan_gap_minutes: float = Field(default=30, ge=0, le=1e6)
    """Scans at one place at most this far apart are one visit."""
    passing_minutes: float = Field(default=5, ge=0, le=1e6)
    """A run of scans that lasts less, such as a lone scan, is a passing and no visit."""
    stay_radius_m: float = Field(default=200, gt=0)
    """A stay's fixes lie within this distance of its first fix."""
    stay_minutes: float = Field(default=30, ge=0, le=1e6)
    """A stay lasts at least this long."""
    stay_gap_hours: float = Field(default=12, gt=0, le=1e6)
    """A longer gap between two fixes ends a stay."""
    place_radius_m: float = Field(default=100, ge=1)
    """Without place ids, a user's visits this close together are at one place."""
    stray_gap_days: int = Field(default=90, ge=1)
    """Days that more than this many empty ones cut off from the bulk of the data may be stray."""
    stray_share: float = Field(default=0.01, ge=0, lt=0.5)
    """They are stray, and set no period or calendar, if they hold under this share of the rows."""
    max_rows: int = Field(default=10_000_000, ge=1, le=50_000_000)
    """A user with more rows is set aside, counted and named."""


def _reads(settings: Settings) -> Reads:
    return Reads(("visits",))


JOB = Job(
    "trajectories",
    "Pack each user's visits into one row. Jobs that need it run it themselves.",
    TrajectorySettings,
    _reads,
    TRAJECTORY_TABLES,
    is_foundation=True,
    narrows=True,
    extends=True,
)
