"""Next-place forecasts from a table of visits. A table in memory needs no engine."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from habitus.api.options import settings_for
from habitus.api.packing import each_visits, given_as
from habitus.jobs.forecast.tables import FORECAST, NEXT_PLACES
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.model.schema import Table
from habitus.udfs import forecast as udfs
from habitus.udfs.trajectories.ordering import Visits
from habitus.udfs.trajectories.packing import sequences


def _forecast(
    table: Any,
    names: tuple[str, str, str],
    timezone: str | None,
    rows: str | None,
    keywords: dict[str, Any],
    result: Table,
    body: Callable[[udfs.Guessed], pa.RecordBatch],
) -> Any:
    """Compute the table `result`: through the job on Spark, or by calling `body` in memory."""
    columns = dict(zip(("user_id", "time", "location_id"), names, strict=True))
    given = given_as(table, columns, rows, "utc_offset_s")
    settings = settings_for("predictability", keywords)
    if given.is_spark:
        return given.on_spark(timezone, settings, result, result.names)

    def guess(visits: Visits) -> pa.RecordBatch:
        users = pa.record_batch(sequences(visits))
        return body(udfs.guessed(users, settings[PredictabilitySettings]))

    return given.like(each_visits(given, settings, guess, on_clock=True, timezone=timezone))


def forecast_accuracy(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's forecast accuracy, with two baselines and the predictability bound `pi_lz`.

    Arguments are as for `irregularity`. Settings are those of `predictability`.
    """
    return _forecast(table, (user, time, location), timezone, rows, settings, FORECAST, udfs.scores)


def next_places(
    table: Any,
    user: str = "user_id",
    time: str = "time",
    location: str = "location_id",
    *,
    timezone: str | None = None,
    rows: str | None = None,
    **settings: Any,
) -> Any:
    """Each user's five likeliest next places, with their probabilities.

    Arguments are as for `irregularity`. Settings are those of `predictability`.
    """
    return _forecast(
        table, (user, time, location), timezone, rows, settings, NEXT_PLACES, udfs.next_places
    )
