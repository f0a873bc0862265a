"""Puts findings into words, so that each verdict reads the same in every job."""

from collections.abc import Callable

from habitus.jobs.shared.statistics import Estimate
from habitus.model.findings import Evidence, Finding, Verdict
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import people, percent
from habitus.pipeline.context import Context

# Stored numbers are rounded, because a float's last bits depend on the order of summation.
_DIGITS = 8


def tested(
    name: str, context: Context, *, claim: str, figures: Callable[[Evidence], str], needs: str
) -> Finding:
    """The finding of a test of chance, from the evidence that the context holds under `name`.

    `claim` is a clause such as "visits keep to the same times". `figures` puts the evidence into
    words. `needs` says who can be tested, and completes "that needs 10 people ...".
    """
    found = context.evidence.get(name)
    if not found or found.verdict == Verdict.TOO_LITTLE_DATA:
        text = f"Too little data to tell whether {claim}: that needs {MIN_PEOPLE} people {needs}."
        return Finding(name, text, Verdict.TOO_LITTLE_DATA.value, found.people if found else 0)
    lead = stated(claim, is_shown=found.verdict != Verdict.LIKE_CHANCE)
    whom = f"{'a seeded sample of ' * found.sampled}{people(found.people)}"
    numbers = found.value, found.low, found.high, found.chance, found.p_value
    return Finding(
        name,
        f"{lead}: among {whom}, {figures(found)}.",
        found.verdict.value,
        found.people,
        *(round(float(number), _DIGITS) for number in numbers),
    )


def stated(claim: str, *, is_shown: bool) -> str:
    """The opening of a finding: the claim itself, or that chance would explain the data as well."""
    return claim[0].upper() + claim[1:] if is_shown else f"Like chance, so not shown that {claim}"


def descriptive(name: str, text: str, behind: int, value: float | Estimate) -> Finding:
    """A finding that states a figure with no test of chance. It is based on `behind` people."""
    numbers = value if isinstance(value, Estimate) else [value]
    rounded = (round(float(number), _DIGITS) for number in numbers)
    return Finding(name, text, Verdict.DESCRIPTIVE.value, int(behind), *rounded)


def fewest(*counts: float) -> int:
    """The smallest count above 0, as the number of people behind a sentence with several counts.

    A count of 0 is ignored, because it reveals nothing about anyone.
    """
    return round(min(filter(None, counts), default=0))


def share_of_them(found: Evidence) -> str:
    """The share of the tested people with its interval, or "fewer than 10" if they are so few."""
    if 0 < round(found.value * found.people) < MIN_PEOPLE:
        return f"fewer than {MIN_PEOPLE} of them"
    return with_interval(found, percent)


def with_interval(found: Evidence | Estimate, write: Callable[[float], str], unit: str = "") -> str:
    """A value and its interval as text, such as "3.1 points (95% interval 2.8 to 3.4)"."""
    return f"{write(found.value)}{unit} (95% interval {write(found.low)} to {write(found.high)})"
