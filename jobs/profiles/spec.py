"""The settings, inputs and tables of the profiles job."""

from typing import Annotated, Literal

from pydantic import Field

from habitus.jobs.profiles.tables import PROFILE_TABLES
from habitus.model.selection import slice_name
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class ProfileSettings(Section):
    min_visits: int = Field(default=20, ge=2)
    """A user needs at least this many visits to get a profile."""
    min_places: int = Field(default=3, ge=2)
    """A user needs at least this many distinct places to get a profile."""
    min_users: int = Field(default=50, ge=2)
    """With fewer users than this, features are computed but no groups are fitted."""
    outlier_deviations: float = Field(default=4, gt=0)
    """Users this many standard deviations from a feature's mean are set aside."""
    clusters: tuple[Annotated[int, Field(ge=2, le=100)], ...] = Field(
        default=(6, 7, 8, 9), min_length=1
    )
    """The numbers of clusters that k-means is run with."""
    repeats: int = Field(default=3, ge=1, le=100)
    """How many times k-means is run for each number of clusters."""
    starts: int = Field(default=10, ge=1, le=100)
    """Each run is the best of this many k-means++ starts; with one, profiles depend on the seed."""
    significance: float = Field(default=0.05, gt=0, lt=1)
    """The p-value below which a cluster counts as differing from all other users in a feature."""
    sample_users: int = Field(default=5000, ge=2, le=1_000_000)
    """Groups are fitted on a sample of this size where there are more users."""
    naming: Literal["strict", "paper"] = "strict"
    """`strict` names groups only if they are above chance. `paper` uses the paper's looser rule."""
    stability_weeks: tuple[Annotated[int, Field(ge=1, le=10_000)], ...] = Field(
        default=(4, 8, 12, 16, 20, 24, 28), min_length=1
    )
    """`profile_stability` gives the features over each user's first this many weeks."""
    groups_from: str | None = None
    """A lake, perhaps this one, whose saved groups are applied in place of fitting new ones."""
    groups_slice: str | None = None
    """The slice of the `groups_from` lake in which the groups were fitted, if any."""


def _reads(settings: Settings) -> Reads:
    return Reads(
        ("trajectories",),
        settings=("seed",),
        saved_lake=settings[ProfileSettings].groups_from,
        saved_slice=slice_name(settings[ProfileSettings].groups_slice),
        saved_tables=("profile_model", "profiles", "profile_moves"),
    )


JOB = Job(
    "profiles",
    "Tell commuters, travellers and the rest apart by their location graphs.",
    ProfileSettings,
    _reads,
    PROFILE_TABLES,
)
