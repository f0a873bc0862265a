"""Predictability through the week: timelines of segments, and each user's strongest rhythm."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import FIRST_MONDAY_US, HOUR_US
from habitus.native.predictability.entropy import FIXED_POINT, WEEK_HOURS, add_slot_predictabilities
from habitus.native.predictability.wavelets import strongest_rhythms
from habitus.native.shared.jit import Ints
from habitus.udfs.predictability.entropy import shuffled_places
from habitus.udfs.shared.arrow import bounds_of, flat, local_us, nullable, numbers

if TYPE_CHECKING:
    from habitus.jobs.predictability.spec import PredictabilitySettings

TIMELINE_SUMS = "segment int, bin_hours int, slot int, users bigint, pi bigint, pi_shuffled bigint"
# A user has a digit for each measure: their quartile 1 to 4, or 0 where they have no value.
QUARTILE_DIGITS = 5


def _hour_of_week(users: pa.RecordBatch) -> Ints:
    return ((local_us(users) - FIRST_MONDAY_US) // HOUR_US % WEEK_HOURS).astype(np.int32)


def timeline_sums(
    batches: Iterator[pa.RecordBatch], measures: int, settings: "PredictabilitySettings", seed: int
) -> Iterator[pa.RecordBatch]:
    """Fixed-point sums for each segment and slot, once for the whole partition.

    The `quartiles` column holds each user's digits. Segment 0 is everyone, and segment
    4 * m + q is quartile q of measure m.
    """
    widths = np.array(sorted({1, *settings.bin_hours}))
    shape = (QUARTILE_DIGITS**measures, len(widths), WEEK_HOURS, 2)
    real, baseline = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    for users in batches:
        hour, bounds = _hour_of_week(users), bounds_of(users["place"])
        group = numbers(users["quartiles"]).copy()
        for place, sums in (
            (flat(users["place"]).copy(), real),
            (shuffled_places(users, seed), baseline),
        ):
            add_slot_predictabilities(
                hour, place, bounds, widths, group, settings.min_slot_visits, sums
            )
    groups = np.concatenate([real, baseline[..., 1:]], axis=-1)
    digits = np.unravel_index(np.arange(len(groups)), (QUARTILE_DIGITS,) * measures)
    members = [digit == quartile for digit in digits for quartile in range(1, QUARTILE_DIGITS)]
    segments = np.stack([groups.sum(axis=0), *(groups[member].sum(axis=0) for member in members)])
    segment, width, slot = np.nonzero(segments[..., 0])
    keys = [key.astype(np.int32) for key in (segment, widths[width], slot)]
    yield pa.record_batch(
        [*keys, *segments[segment, width, slot].T.copy()],
        ["segment", "bin_hours", "slot", "users", "pi", "pi_shuffled"],
    )


def user_rhythms(users: pa.RecordBatch, settings: "PredictabilitySettings") -> pa.RecordBatch:
    """The `predictability_rhythms` of the users with enough scored hours."""
    sums = np.zeros((len(users), 1, WEEK_HOURS, 2), np.int64)
    add_slot_predictabilities(
        _hour_of_week(users),
        flat(users["place"]).copy(),
        bounds_of(users["place"]),
        np.array([1]),
        np.arange(len(users), dtype=np.int32),
        settings.min_slot_visits,
        sums,
    )
    slots = sums[:, 0, :, 0].sum(axis=1)
    enough = slots >= settings.min_rhythm_slots
    scored, pi = sums[enough, 0, :, 0], sums[enough, 0, :, 1]
    found = strongest_rhythms(np.where(scored, pi / FIXED_POINT, np.nan), settings.confidence)
    return pa.record_batch(
        {
            "user_id": users["user_id"].filter(enough),
            "slots": slots[enough].astype(np.int32),
            "period_hours": nullable(found.period_hours),
            # A matrix product rounds its last bits differently for each batch size.
            "power": found.power.round(10),
            "threshold": found.threshold,
            "significant": found.significant,
        }
    )
