"""The irregularity of each chronology in a batch of trajectories, and that of random times.

A chronology is one user's visit times at one place in one period: see `native.regularity`.
"""

import numpy as np
import pyarrow as pa

from habitus.model.periods import Periods
from habitus.model.units import DAY_US, EPOCH, WEEK_HOURS, midnight_us
from habitus.native.regularity import random_irregularity, score_chronologies
from habitus.native.shared.arrays import order_within
from habitus.native.shared.chance import cumulative_hour_weights, redrawn_times
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import (
    bounds_of,
    flat,
    hour_of_week,
    local_us,
    plain,
    shared_codes,
    user_keys,
)

_REDRAWS = 3


def _scored(
    clock_us: Ints, place: Ints, bounds: Ints, periods: Periods, min_visits: int
) -> tuple[Ints, Ints, Floats]:
    return score_chronologies(
        clock_us - midnight_us(periods.start),
        place,
        bounds,
        periods.window_days * DAY_US,
        periods.windows,
        periods.count,
        min_visits,
    )


def chronologies(users: pa.RecordBatch, periods: Periods, min_visits: int) -> pa.RecordBatch:
    """The `regularity` table; it has a category only if the batch has `place_categories`."""
    place, bounds = flat(users["place"]), bounds_of(users["place"])
    keys, counts, scores = _scored(local_us(users), place, bounds, periods, min_visits)
    user, place, period = keys.T
    place = place + bounds_of(users["place_ids"])[user]
    columns = {
        "user_id": users["user_id"].take(user),
        "location_id": plain(users["place_ids"].flatten().take(place)),
        "period_start": pa.array((periods.start - EPOCH).days + period * periods.days, pa.date32()),
        "visits": counts.sum(axis=1, dtype=np.int32),
        "irregularity": scores,
        "irregularity_random": random_irregularity(counts),
    }
    if "place_categories" in users.column_names:
        columns["category"] = users["place_categories"].flatten().take(place)
    return pa.record_batch(columns)


def against_chance(
    users: pa.RecordBatch, periods: Periods, min_visits: int, seed: int
) -> tuple[Ints, Floats, Floats]:
    """Each scored chronology's user, its irregularity, and its mean irregularity at random times.

    The random times keep the chronology's number of visits in each window. They follow the daily
    cycle of all the scored chronologies, and fall only on days on which some user has a visit.
    """
    clock_us, origin_us = local_us(users), midnight_us(periods.start)
    keys, _, real = _scored(
        clock_us, flat(users["place"]), bounds_of(users["place"]), periods, min_visits
    )
    user, place, period = keys.T.astype(np.int64)
    scored = (bounds_of(users["place_ids"])[user] + place) * periods.count + period
    period = (clock_us - origin_us) // (periods.days * DAY_US)
    chronology = shared_codes(users, "place", "place_ids").astype(np.int64) * periods.count + period
    used = np.isin(chronology, scored) & (period >= 0) & (period < periods.count)
    days_with_data = np.unique(clock_us // DAY_US)
    clock_us, owner = clock_us[used], np.searchsorted(scored, chronology[used]).astype(np.int32)
    order, bounds = order_within(owner, clock_us, len(scored))

    by_hour = np.bincount(hour_of_week(clock_us), minlength=WEEK_HOURS)
    odds = cumulative_hour_weights(by_hour, days_with_data, periods.day_numbers)
    rank = (np.arange(len(user)) - np.searchsorted(user, user)).astype(np.uint64)
    chance = np.zeros(len(real))
    for repeat in range(_REDRAWS):
        streams = user_keys(users["user_id"], seed, repeat)[user] + rank
        drawn_us = origin_us + redrawn_times(
            clock_us[order] - origin_us, bounds, streams, periods.window_days * DAY_US, odds
        )
        chance += _scored(drawn_us, np.zeros_like(owner), bounds, periods, 1)[2] / _REDRAWS
    return user, real, chance
