"""The settings, inputs and table of the risk job."""

from pydantic import Field

from habitus.model.schema import COUNTS_USERS, Column, Table
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads

UNICITY = Table(
    "unicity",
    "The share of people whom a few known points single out. A point is a place and a slot of time",
    (
        Column("points", "int", "How many of a person's points are known"),
        Column("hours", "int", "The length of a slot"),
        Column("unique_share", "double", "The share for whom no other user has them all"),
        Column("low", "double", "The lower end of its 95% interval"),
        Column("high", "double", "The upper end"),
        Column("users", "bigint", "The users of the sample who have so many points"),
    ),
    ("hours", "points"),
    COUNTS_USERS,
)


class RiskSettings(Section):
    sample_users: int = Field(default=5000, ge=1, le=200_000)
    """With more users, a seeded sample of this many is matched against everyone."""


def _reads(settings: Settings) -> Reads:
    return Reads(("trajectories",), settings=("seed", "movement.h3_resolution"))


JOB = Job(
    "risk", "Measure how few known visits single a person out.", RiskSettings, _reads, (UNICITY,)
)
