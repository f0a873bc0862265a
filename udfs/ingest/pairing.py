"""Pairs entries with exits, among all the rows of some users or pairs of users."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from habitus.native.ingest.pairing import exits_of_entries
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import encode, numbers

_ANY_GAP_US = 2**62


def _paired(events: pa.Table, group: Ints, max_gap_us: int) -> tuple[pa.Table, Ints]:
    """The events in order, and the position of each entry's exit among them."""
    time_us, is_exit = numbers(events["time_us"]), numbers(events["is_exit"])
    order = np.lexsort((is_exit, time_us, group))
    exits = exits_of_entries(group[order], time_us[order], is_exit[order], max_gap_us)
    return events.take(order), exits


def count_trips(batches: Iterator[pa.RecordBatch], max_gap_us: int) -> Iterator[pa.RecordBatch]:
    """One row with the number of distinct taps, and of the trips that they pair into.

    The input has the columns user and place (both hashes), time_us and is_exit.
    """
    if parts := list(batches):
        taps = pa.Table.from_batches(parts)
        taps = taps.group_by(taps.column_names, use_threads=False).aggregate([])
        _, exits = _paired(taps, numbers(taps["user"]), max_gap_us)
        yield pa.record_batch({"taps": [len(taps)], "trips": [int((exits >= 0).sum())]})


def pair_contacts(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One row for each contact: a start with its end's time in `end_us`, or an unpaired event.

    The input has the columns user_a, user_b, time_us, is_exit, utc_offset_s and fresh. `end_us` is
    null for an unpaired event. A contact is dropped if none of its events is fresh.
    """
    if not (parts := list(batches)):
        return
    keys = ["user_a", "user_b", "time_us", "is_exit"]
    distinct = pa.Table.from_batches(parts).group_by(keys, use_threads=False)
    events = distinct.aggregate([("utc_offset_s", "max"), ("fresh", "any")])
    (a, _), (b, names) = encode(events["user_a"]), encode(events["user_b"])
    events, ends = _paired(events, a.astype(np.int64) * len(names) + b, _ANY_GAP_US)
    fresh, stays = numbers(events["fresh_any"]), np.ones(len(events), bool)
    stays[ends[ends >= 0]] = False
    contacts = events.select(["user_a", "user_b", "time_us"])
    contacts = contacts.append_column("utc_offset_s", events["utc_offset_s_max"]).append_column(
        "end_us", pa.array(numbers(events["time_us"])[ends], mask=ends < 0)
    )
    yield from contacts.filter(stays & (fresh | (fresh[ends] & (ends >= 0)))).to_batches()
