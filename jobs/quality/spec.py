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
    """The usual rows are the median over this many weeks on each side."""
    short_stay_days: int = Field(default=14, ge=1)
    """`short_stay`: a user is seen over this many days or fewer,"""
    short_stay_data_days: int = Field(default=56, ge=1)
    """in data of this many days or more."""
    burst_seconds: float = Field(default=60, ge=0, le=1e6)
    """`bursts`: a visit follows the last within this time, at another place,"""
    burst_share: float = Field(default=0.5, ge=0, le=1)
    """and more than this share of a user's visits do."""
    impossible_speed_kmh: float = Field(default=1000, gt=0)
    """`impossible_speed`: a move is faster than this,"""
    impossible_distance_m: float = Field(default=1000, ge=0)
    """and longer than this,"""
    impossible_share: float = Field(default=0.05, ge=0, le=1)
    """and so are more than this share of a user's moves,"""
    impossible_moves: int = Field(default=3, ge=1)
    """and at least this many."""
    too_active_ratio: float = Field(default=10, ge=1)
    """`too_active`: a user has over this many times the median user's visits an active day,"""
    too_active_visits: float = Field(default=50, ge=0)
    """and at least this many."""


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
