"""Finds the span of the encounters, its periods, and the volumes that the null models keep."""

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.jobs.encounters.spec import EncounterSettings
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.shared.periods import anchored_periods
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.units import DAY_US, HOUR_US, WEEK_HOURS
from habitus.model.wording import counted
from habitus.native.shared.chance import cumulative_hour_weights
from habitus.native.shared.jit import Ints
from habitus.pipeline.context import Context
from habitus.udfs.encounters.odds import odds_of
from habitus.udfs.encounters.pairs import Calendar
from habitus.udfs.shared.arrow import hour_of_week
from habitus.udfs.shared.strays import bulk_of

# The null model redraws all times as often as fits in this many rows: from 1 to 199 times.
_REDRAWN_ROWS, _MOST_REDRAWS = 5_000_000, 199


def calendar_of(
    rows: DataFrame, usable: Column, context: Context
) -> tuple[Calendar, Column] | None:
    """The calendar, and `usable` narrowed to leave out stray dates. None if no row is usable."""
    settings = context.settings[EncounterSettings]
    last_us = F.col("local_us") + F.greatest(F.col("end_us") - F.col("time_us") - 1, F.lit(0))
    ends = {"first": F.col("local_us"), "last": last_us}
    by_hour = rows.groupBy(
        *(F.when(usable, F.floor(us / HOUR_US)).alias(name) for name, us in ends.items())
    )
    hours = by_hour.agg(F.count("*").alias("rows")).toArrow().to_pandas()
    if too_long := hours["rows"][hours["first"].isna()].sum():
        context.notes.append(
            f"Left out {counted(too_long, 'row')} longer than {settings.max_row_hours:g} hours "
            "(encounters.max_row_hours)."
        )
    if (hours := hours.dropna().astype(np.int64)).empty:
        return None
    day = hours["first"].to_numpy() // 24
    bulk = bulk_of(day, hours["rows"].to_numpy(), context.settings[TrajectorySettings])
    if bulk.stray_rows:
        context.notes.append(bulk.describe("no community rests on them"))
        hours = hours[(bulk.first_day <= day) & (day <= bulk.last_day)]
        usable &= F.floor(F.col("local_us") / DAY_US).between(bulk.first_day, bulk.last_day)

    weekly = context.settings[RegularitySettings].model_copy(update={"window_days": 7})
    anchor = "derived_anchor" if settings.from_visits else "encounters_anchor"
    periods, hour = (
        anchored_periods(*bulk.dates, weekly, context, anchor),
        hours["first"].to_numpy(),
    )
    by_hour_of_week = np.bincount(hour_of_week(hour * HOUR_US), hours["rows"], WEEK_HOURS)
    calendar = Calendar(
        origin_us=bulk.first_day * DAY_US,
        length_us=int(hours["last"].max() + 1) * HOUR_US - 1 - bulk.first_day * DAY_US,
        periods=periods,
        settings=settings,
        seed=context.settings.seed,
        odds={
            size: odds_of(
                _volume(hours, bulk.first_day, size), bulk.first_day, size, settings.max_period
            )
            for size in settings.snapshot_hours
        },
        cumulative_hour_weights=cumulative_hour_weights(
            by_hour_of_week, hour // 24, periods.day_numbers if periods else range(0)
        ),
        redraws=int(np.clip(_REDRAWN_ROWS // hours["rows"].sum(), 1, _MOST_REDRAWS)),
    )
    return calendar, usable


def _volume(hours: pd.DataFrame, first_day: int, snapshot_hours: int) -> Ints:
    """The number of rows that overlap each snapshot."""
    first, last = ((hours[end] - 24 * first_day) // snapshot_hours for end in ("first", "last"))
    begun, ended = (np.bincount(at, hours["rows"], last.max() + 2) for at in (first, last + 1))
    volume: Ints = (begun - ended).cumsum()[:-1].astype(np.int64)
    return volume
