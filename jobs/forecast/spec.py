"""The inputs and tables of the forecast job."""

from habitus.jobs.forecast.tables import FORECAST_TABLES
from habitus.model.paths import WEIGHTS_FILE
from habitus.model.settings import Section, Settings
from habitus.pipeline.spec import Job, Reads


class ForecastSettings(Section):
    """The forecast has no settings of its own. It uses those of `predictability`."""


def _reads(settings: Settings) -> Reads:
    shared = (f"predictability.{name}" for name in ("min_visits", "join_taps", "min_slot_visits"))
    return Reads(("trajectories",), settings=tuple(shared), files=(WEIGHTS_FILE,))


JOB = Job(
    "forecast",
    "Guess each visit's place from the visits before it, and each user's next one.",
    ForecastSettings,
    _reads,
    FORECAST_TABLES,
)
