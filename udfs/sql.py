"""The bodies of the column functions: a column of arrays in, one kernel call, a column out."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import SECOND_US
from habitus.native.predictability.entropy import predictabilities
from habitus.native.regularity import score_chronologies
from habitus.native.shared import sphere
from habitus.native.shared.jit import Ints
from habitus.udfs.predictability.entropy import entropies
from habitus.udfs.shared.arrow import bounds_from, encode, nullable, numbers
from habitus.udfs.trajectories.ordering import Visits
from habitus.udfs.trajectories.packing import sequences


def _known(lists: pa.Array) -> tuple[pa.Array, Ints]:
    """The elements that are not null, and each row's bounds in them."""
    if not pa.types.is_list(lists.type):
        lists = pa.nulls(len(lists), pa.list_(pa.float64()))
    values = lists.flatten()
    present = pc.invert(values.is_null(nan_is_null=True))
    row = numbers(pc.list_parent_indices(lists).filter(present))
    return values.filter(present), bounds_from(np.bincount(row, minlength=len(lists)))


def entropy_of(places: pa.Array, min_visits: int) -> pa.RecordBatch:
    """The entropies and predictabilities of each array of places; null for an empty one."""
    values, bounds = _known(places)
    codes, labels = encode(values)
    rows = pa.array(np.arange(len(places)))
    visits = Visits(
        rows, bounds, {"location_id": codes}, {"location_id": labels}
    ).without_empty_users()
    scores = entropies(pa.record_batch(sequences(visits)), min_visits)
    return scores.drop_columns("user_id").take(pc.index_in(rows, scores["user_id"]))


def fano_of(entropy: pa.Array, places: pa.Array) -> pa.Array:
    """The predictability that Fano's inequality allows."""
    count = numbers(places.cast(pa.int32()).fill_null(0))
    bits = np.where(count > 0, numbers(entropy.cast(pa.float64())), np.nan)
    return nullable(predictabilities(bits, count))


def irregularity_of(seconds: pa.Array, window_s: float, windows: int, min_visits: int) -> pa.Array:
    """The irregularity of each array of seconds from a period's start; null if it is not scored."""
    values, bounds = _known(seconds)
    local_us = np.rint(numbers(values.cast(pa.float64())) * SECOND_US).astype(np.int64)
    one_place = np.zeros(len(local_us), np.int32)
    keys, _, scores = score_chronologies(
        local_us, one_place, bounds, round(window_s * SECOND_US), windows, 1, min_visits
    )
    result = np.full(len(seconds), np.nan)
    result[keys[:, 0]] = scores
    return nullable(result)


def radius_of(lat: pa.Array, lon: pa.Array) -> pa.Array:
    """The radius of gyration in metres of each pair of arrays; null if their lengths differ."""
    lists = [column.cast(pa.list_(pa.float64())) for column in (lat, lon)]
    lengths = [numbers(column.value_lengths().fill_null(0)) for column in lists]
    paired = lengths[0] == lengths[1]
    bounds = bounds_from(lengths[0] * paired)
    lats, lons = (numbers(column.filter(paired).flatten()) for column in lists)
    return nullable(sphere.radius_of_gyration_m(lats, lons, bounds))
