"""The settings, inputs and tables of the quality job."""

from pydantic import Field

from habitus.jobs.quality.tables import QUALITY_TABLES
from habitus.model.inputs import EVENTS
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class QualitySettings(Section):
    outage_share: float = Field(default=0.1, ge=0, le=1)
    """A day is an outage with under this share of the usual rows of its weekday."""
    outage_weeks: int = Field(default=4, ge=1, le=520)
    """A day's usual rows are the median of its weekday over this many weeks before and after."""
    short_stay_days: int = Field(default=14, ge=1)
    """A user who is seen over this many days or fewer is flagged `short_stay`."""
    short_stay_data_days: int = Field(default=56, ge=1)
    """Users are flagged `short_stay` only if the data spans at least this many days."""
    burst_seconds: float = Field(default=60, ge=0, le=1e6)
    """A visit is in a burst if it follows one at another place within this many seconds."""
    burst_share: float = Field(default=0.5, ge=0, le=1)
    """A user is flagged `bursts` if more than this share of their visits are in a burst."""
    impossible_speed_kmh: float = Field(default=1000, gt=0)
    """A move is impossible if it is faster than this, and longer than `impossible_distance_m`."""
    impossible_distance_m: float = Field(default=1000, ge=0)
    """Only a move longer than this can count as impossible."""
    impossible_share: float = Field(default=0.05, ge=0, le=1)
    """The flag `impossible_speed` needs more than this share of a user's moves to be impossible."""
    impossible_moves: int = Field(default=3, ge=1)
    """The flag `impossible_speed` also needs at least this many impossible moves."""
    too_active_ratio: float = Field(default=10, ge=1)
    """The flag `too_active` needs over this many times the median user's visits per active day."""
    too_active_visits: float = Field(default=50, ge=0)
    """The flag `too_active` also needs at least this many visits per active day."""


def _reads(settings: Settings) -> Reads:
    strays = "trajectories.stray_gap_days", "trajectories.stray_share"
    return Reads((), if_present=("trajectories", *EVENTS), settings=strays)


JOB = Job(
    "quality",
    "Describe the data: its outages, its coverage, and whose records would mislead.",
    QualitySettings,
    _reads,
    QUALITY_TABLES,
    is_foundation=True,
)
