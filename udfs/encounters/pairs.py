"""Packs encounters into one row a pair, and says in which units of work each pair takes part.

A unit is one period at one snapshot size, for PECs, or one period of weeks, for RECs. Packed
times are on the local clock, from the midnight of the data's first day.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.periods import Periods
from habitus.model.units import DAY_US, HOUR_US, MINUTE_US, SECOND_US, midnight_us
from habitus.native.encounters import contacts, pecs, recs
from habitus.native.encounters.communities import component_roots
from habitus.native.shared.arrays import order_within
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import (
    as_binary,
    as_lists,
    bounds_from,
    encode,
    from_binary,
    numbers,
    whole,
)

if TYPE_CHECKING:
    from habitus.jobs.encounters.spec import EncounterSettings

PAIRS = "user_a string, user_b string, starts binary, ends binary, masks binary, units array<int>"
STARS = "src bigint, dst bigint"


@dataclass(frozen=True)
class Calendar:
    """The span of the data, and how it is cut."""

    origin_us: int
    length_us: int
    periods: Periods | None
    settings: "EncounterSettings"
    seed: int

    @property
    def first_rec_unit(self) -> int:
        return len(self.settings.snapshot_hours) * self.settings.max_period

    def pec_unit(self, unit: int) -> tuple[int, int]:
        """The snapshot size in hours and the period."""
        size, period = divmod(unit, self.settings.max_period)
        return self.settings.snapshot_hours[size], period + 1

    def period_start_us(self, period: int) -> int:
        """When a period of weeks begins, in packed time."""
        assert self.periods is not None
        return (
            midnight_us(self.periods.start) + period * self.periods.days * DAY_US - self.origin_us
        )

    def presence(
        self, acts: tuple[Ints, Ints], hours: int, *, shuffled: bool = False
    ) -> tuple[Ints, Ints]:
        """The snapshots in which each pair is an edge, perhaps with their order shuffled."""
        order = np.arange(self.length_us // (hours * HOUR_US) + 1)
        if shuffled:
            np.random.default_rng([self.seed, hours]).shuffle(order)
        return contacts.snapshots_of(*acts, hours * HOUR_US, order)


def acts_of(pairs: pa.RecordBatch | dict[str, pa.Array], hours: int) -> tuple[Ints, Ints]:
    """The times at which each packed pair acts, and their bounds."""
    (start_us, bounds), (end_us, _) = (
        from_binary(pairs[name], np.int64) for name in ("starts", "ends")
    )
    return contacts.acting_times(start_us, end_us, bounds, hours * HOUR_US)


def _masks(begun_us: Ints, bounds: Ints, calendar: Calendar) -> Ints:
    if not calendar.periods:
        return np.empty((0, 4), np.int64)
    periods, settings = calendar.periods, calendar.settings
    rules = recs.MaskRules(
        periods.window_days * DAY_US,
        periods.windows,
        periods.count,
        float(settings.max_diversity),
        round(settings.tolerance_minutes * MINUTE_US),
        round(settings.mask_minutes * MINUTE_US),
    )
    return recs.pair_masks(begun_us - calendar.period_start_us(0), bounds, rules)


def _units(packed: dict[str, pa.Array], masks: Ints, calendar: Calendar) -> pa.ListArray:
    settings, takes_part = calendar.settings, []
    for hours in settings.snapshot_hours:
        acts = acts_of(packed, hours)
        real, shuffled = (
            pecs.has_runs(
                *calendar.presence(acts, hours, shuffled=each),
                settings.max_period,
                settings.min_support,
            )
            for each in (False, True)
        )
        takes_part.append(real | shuffled)
    regular = np.zeros(
        (len(packed["starts"]), calendar.periods.count if calendar.periods else 0), bool
    )
    regular[masks[:, 0], masks[:, 1]] = True
    flags = np.hstack([*takes_part, regular])
    return as_lists(np.nonzero(flags)[1].astype(np.int32), bounds_from(flags.sum(axis=1)))


def pack_pairs(
    batches: Iterator[pa.RecordBatch], calendar: Calendar, keep_all: bool
) -> Iterator[pa.RecordBatch]:
    """The pairs of a partition that take part in some unit, or with `keep_all` every pair."""
    if not (parts := list(batches)):
        return
    rows = pa.Table.from_batches(parts)
    (a, _), (b, b_ids) = encode(rows["user_a"]), encode(rows["user_b"])
    pair, pair_keys = encode(pa.array(a.astype(np.int64) * len(b_ids) + b))
    order, bounds = order_within(pair, numbers(rows["time_us"]), len(pair_keys))
    bounds = np.unique(bounds)
    start_us, end_us = numbers(rows["time_us"])[order], numbers(rows["end_us"])[order]
    shift_us = (
        numbers(rows["utc_offset_s"])[order].astype(np.int64) * SECOND_US - calendar.origin_us
    )
    anew = contacts.begins_anew(
        start_us, end_us, bounds, round(calendar.settings.merge_minutes * MINUTE_US)
    )
    start_us, end_us = start_us + shift_us, end_us + shift_us
    masks = _masks(start_us[anew], np.append(0, anew.cumsum())[bounds].astype(np.int32), calendar)
    packed = {
        **{name: whole(rows[name].take(order[bounds[:-1]])) for name in ("user_a", "user_b")},
        "starts": as_binary(start_us, bounds),
        "ends": as_binary(end_us, bounds),
        "masks": as_binary(
            masks[:, 1:].ravel(), 3 * np.searchsorted(masks[:, 0], np.arange(len(bounds)))
        ),
    }
    pairs = pa.record_batch(packed | {"units": _units(packed, masks, calendar)})
    yield pairs if keep_all else pairs.filter(numbers(pairs["units"].value_lengths()) > 0)


def contract(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A partition's edges as stars with the same components, which are quick to join."""
    if parts := list(batches):
        edges = pa.Table.from_batches(parts)
        codes, nodes = encode(pa.chunked_array(edges["src"].chunks + edges["dst"].chunks))
        roots = component_roots(codes.reshape(2, -1).T.astype(np.int64, order="C"), len(nodes))
        yield pa.record_batch({"src": nodes, "dst": nodes.take(roots)})
