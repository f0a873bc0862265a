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
            f"For the average person, the forecast is right {percent(means.accuracy)} of the time, "
            f"beside a bound of {percent(means.pi_lz)}; five guesses cover "
            f"{percent(means.accuracy_top5)}, and {percent(means.new_place_share)} of visits are "
            "to a new place, which no guess can name."
        )
        yield descriptive("forecast.new_places", text, means.users, means.new_place_share)
