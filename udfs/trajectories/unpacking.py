"""From packed trajectories back to one row a visit."""

import numpy as np
import pyarrow as pa

from habitus.udfs.shared.arrow import bounds_of, look_up, numbers, owners, shared_codes

UNPACKED = (
    "user_id string, time_us bigint, end_us bigint, place string, category string, activity string"
)


def visit_ends(users: pa.RecordBatch) -> pa.Array:
    """Each visit's end, or null. A user none of whose visits has one has no array of ends."""
    has_ends = np.repeat(numbers(users["end_us"].is_valid()), np.diff(bounds_of(users["place"])))
    return look_up(users["end_us"].flatten(), np.where(has_ends, has_ends.cumsum() - 1, -1))


def unpacked(users: pa.RecordBatch) -> pa.RecordBatch:
    """The columns of UNPACKED."""
    place = shared_codes(users, "place", "place_ids")
    activity = shared_codes(users, "activity", "activities")
    return pa.record_batch(
        {
            "user_id": users["user_id"].take(owners(bounds_of(users["place"]))),
            "time_us": users["time_us"].flatten(),
            "end_us": visit_ends(users),
            "place": users["place_ids"].flatten().take(place),
            "category": users["place_categories"].flatten().take(place),
            "activity": look_up(users["activities"].flatten(), activity),
        }
    )
