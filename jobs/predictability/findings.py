"""What the predictability job found, in words."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from habitus.jobs.predictability.chance import ACHIEVED, ACTIVITY, ORDER, OWN_RHYTHM, RHYTHM
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.shared.medians import median_of
from habitus.jobs.shared.sentences import descriptive, share_of_them, tested, with_interval
from habitus.model.findings import Finding
from habitus.model.wording import people, percent, points
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    settings = context.settings[PredictabilitySettings]
    enough = f"with {settings.min_visits} visits"
    if ORDER in context.evidence:
        yield _bound(tables["predictability"], context.evidence[ORDER].people, context)
    yield tested(
        ORDER,
        context,
        claim="the order of people's visits makes their next place more predictable",
        figures=lambda found: (
            f"it adds {with_interval(found, points, ' points')} to the bound for the same visits "
            "in random order"
        ),
        needs=enough,
    )
    yield tested(
        RHYTHM,
        context,
        claim="predictability rises and falls with the time of week",
        figures=lambda found: (
            f"its strongest cycle, of {found.subject} hours, swings by "
            f"{with_interval(found, points, ' points')} more than with their places shuffled, "
            f"where chance gives {points(found.chance)}"
        ),
        needs=f"{enough}, who have {settings.min_slot_visits} in each of two hours of the week",
    )
    yield tested(
        OWN_RHYTHM,
        context,
        claim="some people's predictability has a rhythm of its own",
        figures=lambda found: (
            f"{share_of_them(found)} show one, where chance gives up to {percent(found.chance)}"
        ),
        needs=(
            f"with {settings.min_slot_visits} visits in each of {settings.min_rhythm_slots} hours "
            "of the week"
        ),
    )
    yield tested(
        ACTIVITY,
        context,
        claim="knowing the activity makes the next place more predictable",
        figures=lambda found: (
            f"it adds {with_interval(found, points, ' points')}, where activities dealt at random "
            f"among their places add {points(found.chance)}"
        ),
        needs=f"{enough} of one activity",
    )


def _bound(scores: DataFrame, users: int, context: Context) -> Finding:
    """The finding that states the median pi_lz, with the forecast's accuracy for comparison."""
    median = median_of(scores, "pi_lz", users)
    achieved = context.figures.get(ACHIEVED)
    beside = (
        f"; a real forecast is right {percent(achieved)} of the time for the median one"
        if achieved is not None
        else ""
    )
    text = (
        f"Of the {people(users)} with enough visits, the median one's next place could be guessed "
        f"{percent(median.value)} of the time at most, by an estimate that flatters short "
        f"histories{beside}."
    )
    return descriptive("predictability.bound", text, users, median)
