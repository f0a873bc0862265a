"""The settings, inputs and tables of the predictability job."""

from typing import Literal

from pydantic import Field

from habitus.jobs.predictability.tables import PREDICTABILITY_TABLES
from habitus.model.paths import WEIGHTS_FILE
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class PredictabilitySettings(Section):
    min_visits: int = Field(default=20, ge=2)
    """Users with fewer visits get no Lempel-Ziv entropy or bound, and are in no summary."""
    join_taps: bool = True
    """In fare taps, count an exit and the user's next entry at the same place as one visit."""
    bin_hours: tuple[Literal[1, 2, 3, 4, 6, 8, 12, 24], ...] = (1, 2, 3, 4, 6, 8, 12, 24)
    """The widths, in hours, of the slots of the weekly timeline. One hour is always included."""
    min_slot_visits: int = Field(default=2, ge=1)
    """A user's slot is scored when it holds this many visits."""
    min_rhythm_slots: int = Field(default=48, ge=2, le=168)
    """A user's own rhythm is tested if at least this many of their hours of the week are scored."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.999)
    """The level at which a rhythm is significant."""
    folds: int = Field(default=5, ge=2, le=20)
    """Folds of the regression's cross-validation."""
    max_regression_activities: int = Field(default=1500, ge=1)
    """With more activities than this, the regression is left out."""


def _reads(settings: Settings) -> Reads:
    return Reads(("trajectories",), settings=("seed",), files=(WEIGHTS_FILE,))


JOB = Job(
    "predictability",
    "Measure how predictable each user's next place is, and when.",
    PredictabilitySettings,
    _reads,
    PREDICTABILITY_TABLES,
)
