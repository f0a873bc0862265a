"""The settings, inputs and tables of the usage job."""

from typing import Literal

from pydantic import Field

from habitus.jobs.usage.tables import USAGE_TABLES
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class UsageSettings(Section):
    min_records_per_day: float = Field(default=100, ge=0)
    """Users average more than this many records on the days on which they appear."""
    min_days: int = Field(default=1, ge=1)
    """Users appear on at least this many days."""
    min_users: int = Field(default=5, ge=2)
    """Smaller cohorts are not mined."""
    max_labels: int = Field(default=50, ge=1, le=200)
    """Services and scenes beyond the commonest this many become `other`."""
    smoothing: float = Field(default=0.01, ge=1e-6, lt=1)
    """The share of each demand matrix that is spread evenly over its cells."""
    frequent_share: float = Field(default=0.5, gt=0, le=1)
    """A user's cell is frequent at this share of their largest one."""
    sample_users: int = Field(default=5000, ge=2, le=20_000)
    """Louvain runs on a sample of this size in larger cohorts. Memory grows with its square."""
    max_cohorts: int = Field(default=1000, ge=1)
    """The job refuses more cohorts."""
    visit_scene: Literal["category", "activity", "place"] = "category"
    """What gives a visit's scene: its category by keywords (else its place), activity or place."""
    visit_minutes: float = Field(default=30, ge=0, le=1e6)
    """How long a visit with no end lends its scene."""


def _reads(settings: Settings) -> Reads:
    return Reads(
        ("usage",),
        if_present=("trajectories",),
        settings=("seed",),
        files=("taxonomies/scenes.toml",),
    )


JOB = Job(
    "usage",
    "Group users by when, where and what they use online.",
    UsageSettings,
    _reads,
    USAGE_TABLES,
)
