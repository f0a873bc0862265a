"""The settings, inputs and tables of the motifs job."""

from pydantic import Field

from habitus.jobs.motifs.tables import MOTIF_TABLES
from habitus.jobs.movement.spec import ANCHOR_SETTINGS
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class MotifSettings(Section):
    min_place_visits: int = Field(default=10, ge=0)
    """Visits to places with fewer visits in all are dropped."""
    min_gap_minutes: float = Field(default=10, ge=0, le=1440)
    """A visit sooner than this after the last one kept is dropped."""
    day_start_hour: float = Field(default=5, ge=0, lt=24)
    """The local hour at which one day's sequence ends and the next begins."""
    simple_share: float = Field(default=0.005, ge=0, le=1)
    """A sequential candidate of one or two edges is a motif above this share of days."""
    complex_share: float = Field(default=0.001, ge=0, le=1)
    """Any other candidate is a motif above this share of days."""
    min_days: int = Field(default=5, ge=1)
    """A motif occurs on at least this many days."""
    min_users: int = Field(default=3, ge=1)
    """A motif needs at least this many users, or all if there are fewer. 1 is the paper's rule."""
    bot_visits: float = Field(default=30, gt=0)
    """Unless min_users is 1, a user with this many visits on an average active day may be a bot."""
    bot_ratio: float = Field(default=5, ge=1)
    """A possible bot is set aside if it has over this many times the median user's visits a day."""
    sweep_factors: tuple[float, ...] = Field(default=(0.8, 1.0, 1.2), max_length=20)
    """`motif_sweep` multiplies `simple_share` and `complex_share` by each of these factors."""
    demands: dict[str, tuple[str, ...]] = {  # noqa: RUF012
        "Commercial needs": ("Entertainment", "Food", "Shopping"),
        "Outdoors and entertainment": ("Entertainment", "Food", "Outdoors"),
        "Outdoors and shopping": ("Food", "Outdoors", "Shopping"),
        "Work and entertainment": ("Community", "Entertainment", "Food"),
        "Work and shopping": ("Community", "Food", "Shopping"),
        "Business or commuting": ("Community", "Food", "Travel"),
        "Shopping tour": ("Food", "Shopping", "Travel"),
    }
    """Named sets of activities for `motif_demands`."""
    max_day_length: int = Field(default=200, ge=2)
    """A user with a day of more activities than this is set aside: it has too many candidates."""
    max_motifs: int = Field(default=500_000, ge=1)
    """The job stops with an error if the thresholds admit more motifs than this."""


def _reads(settings: Settings) -> Reads:
    return Reads(("trajectories",), settings=("seed", *ANCHOR_SETTINGS))


JOB = Job(
    "motifs",
    "Find the patterns of activities that recur within a day.",
    MotifSettings,
    _reads,
    MOTIF_TABLES,
)
