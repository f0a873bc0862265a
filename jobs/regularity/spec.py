"""The settings, inputs and tables of the regularity job."""

from pydantic import Field

from habitus.jobs.regularity.tables import REGULARITY_TABLES
from habitus.model.periods import PeriodSettings
from habitus.model.settings import Settings
from habitus.pipeline.spec import Job, Reads


class RegularitySettings(PeriodSettings):
    min_window_visits: int = Field(default=2, ge=1)
    """A user's visits to a place in a period are scored if every window has at least this many."""
    very_regular: float = Field(default=0.2, ge=0)
    """A user's visits to a place count as very regular at or below this irregularity."""


def _reads(settings: Settings) -> Reads:
    return Reads(("trajectories",), settings=("seed",))


JOB = Job(
    "regularity",
    "Score how alike the weeks of each user's visits to each place are.",
    RegularitySettings,
    _reads,
    REGULARITY_TABLES,
)
