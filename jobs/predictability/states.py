"""Predictability in each slot of the week (the timeline), and its rhythms by wavelet analysis."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition, local_frame
from habitus.jobs.predictability import chance, segments, tables
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.model.units import WEEK_HOURS
from habitus.native.predictability import wavelets
from habitus.native.predictability.entropy import FIXED_POINT
from habitus.native.shared.jit import Floats
from habitus.pipeline.context import Context
from habitus.udfs.predictability.states import TIMELINE_SUMS, timeline_sums, user_rhythms

_TIMED_PLACES = ("user_id", "visits", "time_us", "utc_offset_s", "direction", "place")
# A wavelet responds to periods within about this factor of its own, above or below.
_BANDWIDTH = 1.3


def states(users: DataFrame, scores: DataFrame, context: Context) -> dict[str, DataFrame]:
    """The tables of segments, timelines, spectra and users' own rhythms.

    `users` and `scores` are the trajectories and bounds of the users with enough visits.
    """
    settings = context.settings[PredictabilitySettings]
    rungs = segments.histogram(scores)
    users = users.withColumn("quartiles", segments.quartile_digits(rungs))
    beyond_shuffle = chance.weigh_sample(
        users.select(*_TIMED_PLACES, "locations", "activity", "activities", "quartiles"), context
    )
    timeline = _timeline(users, context)
    hourly = timeline[timeline["bin_hours"] == 1]
    local = _local_spectrum(hourly[hourly["segment"] == "all"], settings.confidence)
    most_users = hourly.groupby("segment")["users"].max()
    found = {
        tables.SEGMENTS: segments.describe_segments(rungs),
        tables.TIMELINE: timeline,
        tables.SPECTRUM: _judged(_spectra(hourly, settings.confidence), beyond_shuffle, most_users),
        tables.WAVELET: _judged(local, beyond_shuffle, most_users),
    }
    could_qualify = F.col("visits") >= settings.min_rhythm_slots * settings.min_slot_visits
    busy = users.where(could_qualify).select(*_TIMED_PLACES)
    arguments = settings, context.row_kind, context.settings.seed
    rhythms = context.cache(each_batch(busy, user_rhythms, tables.RHYTHMS.ddl(), *arguments))
    chance.weigh_own_rhythms(rhythms, context)
    return {tables.RHYTHMS.name: rhythms} | {
        table.name: local_frame(users.sparkSession, rows, table) for table, rows in found.items()
    }


def _judged(
    spectrum: pd.DataFrame, beyond_shuffle: dict[str, Floats], users: pd.Series
) -> pd.DataFrame:
    """Add the columns `users` and `significant` to a spectrum.

    A row is significant if its power exceeds the red-noise threshold, and its period is near one in
    `beyond_shuffle`: the periods, by segment, whose rhythm is stronger than with shuffled places.
    """
    if spectrum.empty:
        return spectrum
    is_near = np.zeros(len(spectrum), bool)
    for segment, periods in beyond_shuffle.items():
        ratio = spectrum["period_hours"].to_numpy()[:, None] / periods
        own = spectrum["segment"] == segment
        is_near |= own & (np.maximum(ratio, 1 / ratio) <= _BANDWIDTH).any(axis=1)
    return spectrum.assign(
        users=spectrum["segment"].map(users),
        significant=is_near & (spectrum["power"] > spectrum["threshold"]),
    )


def _timeline(users: DataFrame, context: Context) -> pd.DataFrame:
    """The `predictability_timeline` table."""
    sums = each_partition(
        users.select(*_TIMED_PLACES, "quartiles"),
        timeline_sums,
        TIMELINE_SUMS,
        measures=len(segments.MEASURES),
        settings=context.settings[PredictabilitySettings],
        row_kind=context.row_kind,
        seed=context.settings.seed,
    )
    slots = (
        sums.groupBy("segment", "bin_hours", "slot")
        .agg(
            F.sum("users").alias("users"),
            *((F.sum(pi) / F.sum("users") / FIXED_POINT).alias(pi) for pi in ("pi", "pi_shuffled")),
        )
        .toArrow()
        .to_pandas()
        .sort_values(["segment", "bin_hours", "slot"])
    )
    pi = slots.groupby(["segment", "bin_hours"])["pi"]
    deviation = pi.transform("std", ddof=0)
    return slots.assign(
        segment=np.take(segments.SEGMENT_NAMES, slots["segment"]),
        pi_standardised=(slots["pi"] - pi.transform("mean")) / deviation.where(deviation > 1e-9),
    )


def _weeks(hourly: pd.DataFrame, column: str) -> Floats:
    """`column` as an array (segment in order of name, hour of the week), less each row's mean."""
    weeks = hourly.pivot(index="segment", columns="slot", values=column)
    return wavelets.centred(weeks.reindex(columns=range(WEEK_HOURS)).to_numpy(float))


def _spectra(hourly: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """Each segment's wavelet power by period, over the whole week, with its red-noise threshold."""
    weeks, periods = _weeks(hourly, "pi"), wavelets.WEEK_PERIODS
    power = wavelets.global_power(weeks, wavelets.WEEK_SCALES)
    baseline = wavelets.global_power(_weeks(hourly, "pi_shuffled"), wavelets.WEEK_SCALES)
    threshold = wavelets.red_noise(weeks, periods) * wavelets.chance_factor(confidence, local=False)
    return pd.DataFrame(
        {
            "segment": np.repeat(np.unique(hourly["segment"]), len(periods)),
            "period_hours": np.tile(periods, len(weeks)),
            "power": power.ravel(),
            "power_shuffled": baseline.ravel(),
            "threshold": threshold.ravel(),
        }
    )


def _local_spectrum(hourly: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """The wavelet power by period and hour of the week, from the timeline of all users."""
    if hourly.empty:
        return pd.DataFrame()
    week, periods = _weeks(hourly, "pi"), wavelets.WEEK_PERIODS
    power = wavelets.local_power(week[0], wavelets.WEEK_SCALES).ravel()
    threshold = wavelets.red_noise(week, periods) * wavelets.chance_factor(confidence, local=True)
    threshold = np.repeat(threshold, WEEK_HOURS)
    return pd.DataFrame(
        {
            "segment": "all",
            "period_hours": np.repeat(periods, WEEK_HOURS),
            "slot": np.tile(np.arange(WEEK_HOURS), len(periods)),
            "power": power,
            "threshold": threshold,
        }
    )
