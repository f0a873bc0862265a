"""Packs a user's stored trajectory and that of their later visits into one."""

import numpy as np
import pyarrow as pa

from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import bounds_of, encode, owners, shared_codes
from habitus.udfs.shared.strays import Bulk
from habitus.udfs.trajectories.ordering import ordered
from habitus.udfs.trajectories.packing import pack
from habitus.udfs.trajectories.taps import directions
from habitus.udfs.trajectories.unpacking import by_visit, coordinates

# The columns of `trajectories` from which its visits can be rebuilt.
ROW_COLUMNS = (
    *("time_us", "end_us", "utc_offset_s", "direction", "lat", "lon", "place", "activity"),
    *("activities", "place_ids", "place_categories", "place_lat", "place_lon"),
)
LATER = "later_"


def extend(
    users: pa.RecordBatch, has_categories: bool, bulk: Bulk, schema: pa.Schema
) -> pa.RecordBatch:
    """The rows of `trajectories`, from each user's stored trajectory and that of their new visits.

    `users` has user_id, the stored ROW_COLUMNS, and the new ones with the prefix LATER. Either set
    is null for a user who has no such visits. A visit that is in both is kept once.
    """
    sides = (
        users.select([prefix + name for name in ROW_COLUMNS]).rename_columns(ROW_COLUMNS)
        for prefix in ("", LATER)
    )
    rows = pa.Table.from_batches(_rows(side, users["user_id"], has_categories) for side in sides)
    return pa.record_batch(pack(ordered(rows), bulk)).select(schema.names).cast(schema)


def _rows(users: pa.RecordBatch, user_ids: pa.Array, has_categories: bool) -> pa.RecordBatch:
    if users["place"].null_count:
        is_present = users["place"].is_valid()
        users, user_ids = users.filter(is_present), user_ids.filter(is_present)
    place = shared_codes(users, "place", "place_ids")
    lat, lon = coordinates(users, place)
    categorised = place if has_categories else np.full_like(place, -1)
    return pa.record_batch(
        {
            "user_id": pa.DictionaryArray.from_arrays(owners(bounds_of(users["place"])), user_ids),
            "time_us": users["time_us"].flatten(),
            "end_us": by_visit(users, "end_us"),
            "utc_offset_s": users["utc_offset_s"].flatten(),
            "location_id": _by_code(users["place_ids"], place),
            "category": _by_code(users["place_categories"], categorised),
            "activity": _by_code(
                users["activities"], shared_codes(users, "activity", "activities")
            ),
            "lat": lat,
            "lon": lon,
            "direction": directions(users),
        }
    )


def _by_code(labels: pa.ListArray, positions: Ints) -> pa.DictionaryArray:
    """The label at each position among all the lists' elements, or null for -1, as a code."""
    codes, distinct = encode(labels.flatten())
    found = np.append(codes, np.int32(-1))[positions]
    return pa.DictionaryArray.from_arrays(found, distinct, mask=found < 0, safe=False)
