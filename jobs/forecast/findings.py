"""What the forecast job found, in words."""

from collections.abc import Iterator

from habitus.jobs.forecast.job import ACCURACY
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.shared.sentences import descriptive, tested, with_interval
from habitus.model.findings import Finding
from habitus.model.wording import percent
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    yield tested(
        ACCURACY,
        context,
        claim="a forecast of the next place beats guessing each person's favourite one",
        figures=lambda found: (
            f"it is right {with_interval(found, percent)} of the time, and the favourite "
            f"{percent(found.chance)}"
        ),
        needs=f"with {context.settings[PredictabilitySettings].min_visits} visits",
    )
    if means := tables["forecast_summary"].first():
        text = (
            "For the average person, one guess at the next place is right "
            f"{percent(means.accuracy)} of the time, where the best possible is put at "
            f"{percent(means.pi_lz)}. With five guesses it is {percent(means.accuracy_top5)}, and "
            f"{percent(means.new_place_share)} of visits are to a new place, which no guess can "
            "name."
        )
        yield descriptive("forecast.new_places", text, means.users, means.new_place_share)
