"""Predictability states: the weekly timelines and their wavelet rhythms."""

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition, local_frame
from habitus.jobs.predictability import segments, tables
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.native.predictability import wavelets
from habitus.native.predictability.entropy import FIXED_POINT, WEEK_HOURS
from habitus.native.shared.jit import Floats
from habitus.pipeline.context import Context
from habitus.udfs.predictability.states import TIMELINE_SUMS, timeline_sums, user_rhythms

_TIMED_PLACES = ("user_id", "time_us", "utc_offset_s", "place")


def states(users: DataFrame, scores: DataFrame, context: Context) -> dict[str, DataFrame]:
    """The state tables, from the trajectories and scores of the users with enough visits."""
    settings = context.settings[PredictabilitySettings]
    rungs = segments.histogram(scores)
    timeline = _timeline(users, segments.quartile_digits(rungs), context)
    hourly = timeline[timeline["bin_hours"] == 1]
    found = {
        tables.SEGMENTS: segments.describe_segments(rungs),
        tables.TIMELINE: timeline,
        tables.SPECTRUM: _spectra(hourly, settings.confidence),
        tables.WAVELET: _local_spectrum(hourly[hourly["segment"] == "all"], settings.confidence),
    }
    could_qualify = F.col("visits") >= settings.min_rhythm_slots * settings.min_slot_visits
    busy = users.where(could_qualify).select(*_TIMED_PLACES)
    return {
        **{
            table.name: local_frame(users.sparkSession, rows, table)
            for table, rows in found.items()
        },
        tables.RHYTHMS.name: context.cache(
            each_batch(busy, user_rhythms, tables.RHYTHMS.ddl(), settings)
        ),
    }


def _timeline(users: DataFrame, quartiles: Column, context: Context) -> pd.DataFrame:
    sums = each_partition(
        users.select(*_TIMED_PLACES, quartiles.alias("quartiles")),
        timeline_sums,
        TIMELINE_SUMS,
        measures=len(segments.MEASURES),
        settings=context.settings[PredictabilitySettings],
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
    """A centred row of 168 hours for each segment, in order of name."""
    weeks = hourly.pivot(index="segment", columns="slot", values=column)
    return wavelets.centred(weeks.reindex(columns=range(WEEK_HOURS)).to_numpy(float))


def _spectra(hourly: pd.DataFrame, confidence: float) -> pd.DataFrame:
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
            "significant": (power > threshold).ravel(),
        }
    )


def _local_spectrum(hourly: pd.DataFrame, confidence: float) -> pd.DataFrame:
    if hourly.empty:
        return pd.DataFrame()
    week, periods = _weeks(hourly, "pi"), wavelets.WEEK_PERIODS
    power = wavelets.local_power(week[0], wavelets.WEEK_SCALES).ravel()
    threshold = wavelets.red_noise(week, periods) * wavelets.chance_factor(confidence, local=True)
    threshold = np.repeat(threshold, WEEK_HOURS)
    return pd.DataFrame(
        {
            "period_hours": np.repeat(periods, WEEK_HOURS),
            "slot": np.tile(np.arange(WEEK_HOURS), len(periods)),
            "power": power,
            "threshold": threshold,
            "significant": power > threshold,
        }
    )
