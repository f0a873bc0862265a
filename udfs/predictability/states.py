"""Predictability through the week: timelines of segments, and each user's strongest rhythm.

A segment is all users, or those in one quartile of some measure. Its timeline is their mean
predictability in each slot of the week.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import WEEK_HOURS
from habitus.native.predictability.entropy import FIXED_POINT, add_slot_predictabilities
from habitus.native.predictability.wavelets import strongest_rhythms
from habitus.native.shared.jit import Flags, Floats, Ints
from habitus.udfs.predictability.entropy import long_histories, shuffled_places
from habitus.udfs.shared.arrow import bounds_of, flat, hour_of_week, local_us, nullable, numbers

if TYPE_CHECKING:
    from habitus.jobs.predictability.spec import PredictabilitySettings

TIMELINE_SUMS = "segment int, bin_hours int, slot int, users bigint, pi bigint, pi_shuffled bigint"
# A user's quartiles are packed into one base-5 number, with a digit for each measure: the quartile
# from 1 to 4, or 0 if the user has no value.
QUARTILE_DIGITS = 5


def segment_members(quartiles: Ints, measures: int) -> list[Flags]:
    """For each segment, which of the packed `quartiles` belong to it.

    Segment 0 is everyone, and segment 4 * m + q is quartile q of measure m.
    """
    digits = np.unravel_index(quartiles, (QUARTILE_DIGITS,) * measures)
    members = (digit == quartile for digit in digits for quartile in range(1, QUARTILE_DIGITS))
    return [np.ones(len(quartiles), bool), *members]


def timeline_sums(
    batches: Iterator[pa.RecordBatch],
    measures: int,
    settings: PredictabilitySettings,
    row_kind: str,
    seed: int,
) -> Iterator[pa.RecordBatch]:
    """One batch of TIMELINE_SUMS for the whole partition, by segment, slot width and slot.

    `pi` and `pi_shuffled` are the users' summed predictabilities with real and shuffled places, in
    multiples of 1 / FIXED_POINT. The input's column `quartiles` has each user's packed quartiles.
    """
    widths = np.array(sorted({1, *settings.bin_hours}))
    shape = (QUARTILE_DIGITS**measures, len(widths), WEEK_HOURS, 2)
    real, baseline = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    for batch in filter(len, batches):
        users = long_histories(batch, settings, row_kind)
        hour, bounds = hour_of_week(local_us(users)), bounds_of(users["place"])
        group = numbers(users["quartiles"]).copy()
        for place, sums in (
            (flat(users["place"]).copy(), real),
            (shuffled_places(users, seed), baseline),
        ):
            add_slot_predictabilities(
                hour, place, bounds, widths, group, settings.min_slot_visits, sums
            )
    groups = np.concatenate([real, baseline[..., 1:]], axis=-1)
    members = segment_members(np.arange(len(groups)), measures)
    segments = np.stack([groups[member].sum(axis=0) for member in members])
    segment, width, slot = np.nonzero(segments[..., 0])
    keys = [key.astype(np.int32) for key in (segment, widths[width], slot)]
    yield pa.record_batch(
        [*keys, *segments[segment, width, slot].T.copy()],
        ["segment", "bin_hours", "slot", "users", "pi", "pi_shuffled"],
    )


def hourly_weeks(users: pa.RecordBatch, place: Ints, min_slot_visits: int) -> Floats:
    """Each user's predictability in each hour of the week: (user, hour).

    `place` gives each visit's place. An hour with fewer than `min_slot_visits` visits is NaN.
    """
    sums = np.zeros((len(users), 1, WEEK_HOURS, 2), np.int64)
    add_slot_predictabilities(
        hour_of_week(local_us(users)),
        place.copy(),
        bounds_of(users["place"]),
        np.array([1]),
        np.arange(len(users), dtype=np.int32),
        min_slot_visits,
        sums,
    )
    return np.where(sums[:, 0, :, 0], sums[:, 0, :, 1] / FIXED_POINT, np.nan)


def _power_by_chance(users: pa.RecordBatch, settings: PredictabilitySettings, seed: int) -> Floats:
    """Each user's highest peak of wavelet power among several shuffles of their places.

    There are enough shuffles (19 at a confidence of 0.95) that a user with no rhythm beats them all
    with probability at most 1 - confidence.
    """
    greatest = np.zeros(len(users))
    for repeat in range(1, math.ceil(round(1 / (1 - settings.confidence), 6))):
        weeks = hourly_weeks(users, shuffled_places(users, seed, repeat), settings.min_slot_visits)
        greatest = np.maximum(greatest, strongest_rhythms(weeks, settings.confidence).power)
    return greatest


def user_rhythms(
    users: pa.RecordBatch, settings: PredictabilitySettings, row_kind: str, seed: int
) -> pa.RecordBatch:
    """The `predictability_rhythms` table, for the users with enough scored hours of the week.

    Having more visits at some hours than at others is enough to produce a rhythm. So a peak that
    beats red noise must also beat the peaks found after shuffling the user's places over the same
    times.
    """
    users = long_histories(users, settings, row_kind)
    weeks = hourly_weeks(users, flat(users["place"]), settings.min_slot_visits)
    slots = np.count_nonzero(~np.isnan(weeks), axis=1)
    enough = np.flatnonzero(slots >= settings.min_rhythm_slots)
    found = strongest_rhythms(weeks[enough], settings.confidence)
    threshold = found.threshold
    if found.significant.any():
        by_chance = _power_by_chance(users.take(enough[found.significant]), settings, seed)
        threshold[found.significant] = np.maximum(threshold[found.significant], by_chance)
    # A matrix product rounds its last bits differently for each batch size.
    power, threshold = found.power.round(10), threshold.round(10)
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(enough),
            "slots": slots[enough].astype(np.int32),
            "period_hours": nullable(found.period_hours),
            "power": power,
            "threshold": threshold,
            "significant": power > threshold,
        }
    )
