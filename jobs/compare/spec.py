"""The settings, inputs and tables of the compare job."""

from datetime import date

from pydantic import Field

from habitus.model.inputs import EVENTS, USERS
from habitus.model.paths import WEIGHTS_FILE
from habitus.model.schema import Column, People, Table
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads

COMPARISON = Table(
    "comparison",
    "Each measure in each group, and its difference from the largest group",
    (
        Column("by", "string", "What makes the groups"),
        Column("measure", "string", "What is measured of each user"),
        Column("group", "string", "The group"),
        Column("users", "bigint", "Its users who have the measure"),
        Column("value", "double", "Their mean"),
        Column("low", "double", "The lower end of its 95% interval"),
        Column("high", "double", "The upper end"),
        Column("reference", "string", "The group that it is set against"),
        Column("difference", "double", "The value, less that of the reference"),
        Column("difference_low", "double", "The lower end of its 95% interval"),
        Column("difference_high", "double", "The upper end"),
        Column("effect", "double", "The difference, in standard deviations of the users' values"),
        Column("p_value", "double", "The difference's p-value, times the number of tests"),
        Column("verdict", "string", "As in `findings`; `descriptive` for the reference itself"),
        Column("meaning", "string", "The measure in words"),
        Column("unit", "string", "`number`, `share` or `metres`"),
        Column("family", "string", "The kind of measure, such as `predictability`"),
    ),
    ("measure", "group"),
    People(labels=("measure", "group", "reference", "meaning"), counted_in="users"),
)


class CompareSettings(Section):
    by: str | date | None = None
    """What to compare by: an attribute, a flag, `profile`, `weekend` or a date. `--by` sets it."""
    max_groups: int = Field(default=50, ge=2, le=1000)
    """A comparison of more groups than this is refused."""
    max_values: int = Field(default=12, ge=2)
    """A numeric attribute with more distinct values than this is grouped by quartile."""
    motifs: int = Field(default=15, ge=0, le=200)
    """How many of the commonest motifs are compared."""
    min_effect: float = Field(default=0.2, ge=0)
    """The smallest difference that matters, in standard deviations of the users' values."""


def _reads(settings: Settings) -> Reads:
    others = "trajectories", "profiles", "profile_model", USERS.name, *EVENTS
    return Reads(
        ("user_quality",),
        if_present=others,
        settings=("seed", "motifs", "predictability", "regularity", "profiles", "movement"),
        files=(WEIGHTS_FILE,),
    )


JOB = Job(
    "compare",
    "Compare groups of people, weekdays with weekends, or before a date with after it.",
    CompareSettings,
    _reads,
    (COMPARISON,),
    is_on_request=True,
)
