"""A finding is one sentence about the data, with its value, interval, chance level and verdict."""

from dataclasses import dataclass
from enum import StrEnum

from habitus.model.schema import Column, People, Table
from habitus.model.settings import MIN_PEOPLE

# The significance level: how often data with no real pattern may pass a test of chance.
LEVEL = 0.01

FINDINGS = Table(
    "findings",
    "What each job found, and whether chance would have given it too",
    (
        Column("job", "string", "The job that found it"),
        Column("finding", "string", "Its name, such as `predictability.order`"),
        Column("text", "string", "The finding in one sentence"),
        Column("value", "double", "What was measured"),
        Column("low", "double", "The lower end of its 95% interval over people"),
        Column("high", "double", "The upper end"),
        Column("chance", "double", "The value that chance gives"),
        Column("people", "bigint", "The people behind it"),
        Column("verdict", "string", "above_chance, like_chance, too_little_data or descriptive"),
        Column("p_value", "double", "At most how often chance gives a value so far from its own"),
        Column("position", "int", "Its place among the findings, from 1"),
    ),
    ("position",),
    People(labels=("text",), counted_in="people"),
)


class Verdict(StrEnum):
    ABOVE_CHANCE = "above_chance"
    LIKE_CHANCE = "like_chance"
    TOO_LITTLE_DATA = "too_little_data"
    DESCRIPTIVE = "descriptive"


@dataclass(frozen=True)
class Evidence:
    """The outcome of a test of chance, which compares a measured value with what chance gives.

    `low` and `high` are the 95% interval of `value`, and `chance` is the value expected by chance.
    """

    value: float
    low: float
    high: float
    chance: float
    people: int
    p_value: float
    # Whether the effect is large enough to matter, which a small p-value alone does not show.
    matters: bool
    # Whether the people are a seeded sample of those who could have been tested.
    sampled: bool = False
    # What the value is about, where the test chose among several, such as one motif.
    subject: str = ""

    @property
    def verdict(self) -> Verdict:
        if self.people < MIN_PEOPLE:
            return Verdict.TOO_LITTLE_DATA
        is_beyond = self.p_value <= LEVEL and self.matters
        return Verdict.ABOVE_CHANCE if is_beyond else Verdict.LIKE_CHANCE


@dataclass(frozen=True)
class Finding:
    """A row of `findings`."""

    finding: str
    text: str
    verdict: str
    people: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    chance: float | None = None
    p_value: float | None = None

    @property
    def job(self) -> str:
        return self.finding.partition(".")[0]

    @property
    def is_headline(self) -> bool:
        """Whether it is a positive result (above chance, or descriptive), fit for a headline."""
        return self.verdict in (Verdict.ABOVE_CHANCE, Verdict.DESCRIPTIVE)
