"""The irregularity of each chronology in a batch of trajectories."""

import numpy as np
import pyarrow as pa

from habitus.model.periods import Periods
from habitus.model.units import DAY_US, EPOCH, midnight_us
from habitus.native.regularity import random_irregularity, score_chronologies
from habitus.udfs.shared.arrow import bounds_of, flat, local_us


def chronologies(users: pa.RecordBatch, periods: Periods, min_visits: int) -> pa.RecordBatch:
    """The `regularity` table; it has a category only if the batch has `place_categories`."""
    keys, counts, scores = score_chronologies(
        local_us(users) - midnight_us(periods.start),
        flat(users["place"]),
        bounds_of(users["place"]),
        periods.window_days * DAY_US,
        periods.windows,
        periods.count,
        min_visits,
    )
    user, place, period = keys.T
    place = place + bounds_of(users["place_ids"])[user]
    location_id = users["place_ids"].flatten().take(place)
    if pa.types.is_dictionary(location_id.type):
        location_id = location_id.dictionary_decode()
    columns = {
        "user_id": users["user_id"].take(user),
        "location_id": location_id,
        "period_start": pa.array((periods.start - EPOCH).days + period * periods.days, pa.date32()),
        "visits": counts.sum(axis=1, dtype=np.int32),
        "irregularity": scores,
        "irregularity_random": random_irregularity(counts),
    }
    if "place_categories" in users.column_names:
        columns["category"] = users["place_categories"].flatten().take(place)
    return pa.record_batch(columns)
