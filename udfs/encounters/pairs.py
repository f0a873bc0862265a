"""Packs encounters into one row a pair, and says in which units of work each pair takes part.

A unit is one period at one snapshot size, for PECs, or one period of weeks, for RECs. Packed
times are on the local clock, from the midnight of the data's first day.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.periods import Periods
from habitus.model.units import DAY_US, HOUR_US, MINUTE_US, SECOND_US, midnight_us
from habitus.native.encounters import chance, contacts, pecs, recs
from habitus.native.encounters.communities import component_roots
from habitus.native.shared.arrays import order_within
from habitus.native.shared.chance import Keys, redrawn_times
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import (
    as_binary,
    as_lists,
    bounds_from,
    encode,
    flat,
    from_binary,
    nullable,
    numbers,
    owners,
    user_keys,
    whole,
)

if TYPE_CHECKING:
    from habitus.jobs.encounters.spec import EncounterSettings

# `p_values` has one for each snapshot size. `weekly` counts the periods in which the pair meets
# every week, `regular` those with a mask, and `by_chance` those with one in any of the redraws.
PAIRS = (
    "user_a string, user_b string, starts binary, ends binary, masks binary, units array<int>, "
    "p_values array<double>, weekly int, regular int, by_chance int"
)
STARS = "src bigint, dst bigint"


@dataclass(frozen=True)
class Calendar:
    """The span of the data, its snapshots and periods, and the weights of the null models."""

    origin_us: int
    length_us: int
    periods: Periods | None
    settings: EncounterSettings
    seed: int
    # For each snapshot size.
    odds: Mapping[int, chance.Odds]
    # The periods' `cumulative_hour_weights`, and how often the encounters are drawn anew by them.
    cumulative_hour_weights: Floats
    redraws: int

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
        """The snapshots in which each pair meets, and the pairs' bounds among them.

        With `shuffled`, the snapshots that have data are first put in a seeded random order.
        """
        has_data = self.odds[hours].weight > 0
        order = np.arange(len(has_data))
        if shuffled:
            order[has_data] = np.random.default_rng([self.seed, hours]).permutation(order[has_data])
        return contacts.snapshots_of(*acts, hours * HOUR_US, order)


def acts_of(pairs: pa.RecordBatch | dict[str, pa.Array], hours: int) -> tuple[Ints, Ints]:
    """The times at which each pair can pass on news (see `acting_times`), and their bounds."""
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


def _weekly_odds(begun_us: Ints, bounds: Ints, keys: Keys, calendar: Calendar) -> dict[str, Ints]:
    """The columns weekly and by_chance of PAIRS, from the times at which encounters begin."""
    pairs, periods = len(keys), calendar.periods
    if not periods:
        return dict.fromkeys(("weekly", "by_chance"), np.zeros(pairs, np.int32))
    window_us, windows = periods.window_days * DAY_US, periods.count * periods.windows
    window = (begun_us - calendar.period_start_us(0)) // window_us
    inside = (window >= 0) & (window < windows)
    pair_window = owners(bounds)[inside] * np.int64(windows) + window[inside]
    distinct = np.unique_counts(pair_window).values  # This sorts; plain `unique` hashes, slowly.
    met, counts = np.unique_counts(distinct // periods.windows)
    weekly = met[counts == periods.windows]
    used = np.flatnonzero(inside)[np.isin(pair_window // periods.windows, weekly)]
    tested, first = np.unique(owners(bounds)[used], return_index=True)
    start_us, own_bounds = calendar.period_start_us(0), np.append(first, len(used)).astype(np.int32)
    time_us = begun_us[used] - start_us
    by_chance = np.zeros(pairs, np.int32)
    for repeat in range(calendar.redraws if len(used) else 0):
        streams = keys[tested] + np.uint64(repeat)
        drawn_us = redrawn_times(
            time_us, own_bounds, streams, window_us, calendar.cumulative_hour_weights
        )
        masks = _masks(start_us + drawn_us, own_bounds, calendar)
        by_chance[tested] += _periods_with(masks, len(tested))
    return {
        "weekly": np.bincount(weekly // periods.count, minlength=pairs).astype(np.int32),
        "by_chance": by_chance,
    }


def _periods_with(masks: Ints, pairs: int) -> Ints:
    """For each pair, the number of periods in which it has a mask."""
    is_first = np.diff(masks[:, :2], axis=0, prepend=-1).any(axis=1)
    return np.bincount(masks[is_first, 0], minlength=pairs).astype(np.int32)


def _units(packed: dict[str, pa.Array], masks: Ints, calendar: Calendar) -> dict[str, pa.Array]:
    """The columns units and p_values of PAIRS. A pair's units are those it may have a part in."""
    settings, takes_part, p_values = calendar.settings, [], []
    for hours in settings.snapshot_hours:
        acts = acts_of(packed, hours)
        both = [calendar.presence(acts, hours, shuffled=each) for each in (False, True)]
        real, shuffled = (
            pecs.has_runs(*each, settings.max_period, settings.min_support) for each in both
        )
        takes_part.append(real | shuffled)
        p_values.append(chance.pair_p_values(*both[0], settings.min_support, calendar.odds[hours]))
    regular = np.zeros(
        (len(packed["starts"]), calendar.periods.count if calendar.periods else 0), bool
    )
    regular[masks[:, 0], masks[:, 1]] = True
    flags = np.hstack([*takes_part, regular])
    sizes = np.arange(len(flags) + 1) * len(p_values)
    return {
        "units": as_lists(np.nonzero(flags)[1].astype(np.int32), bounds_from(flags.sum(axis=1))),
        "p_values": as_lists(nullable(np.column_stack(p_values).ravel()), sizes),
    }


def pack_pairs(
    batches: Iterator[pa.RecordBatch], calendar: Calendar, keep_all: bool
) -> Iterator[pa.RecordBatch]:
    """Rows of PAIRS: for the pairs that meet often enough to test, or with `keep_all` for all."""
    if not (parts := list(batches)):
        return
    rows = pa.Table.from_batches(parts)
    (a, _), (b, b_ids) = encode(rows["user_a"]), encode(rows["user_b"])
    pair, pair_keys = encode(pa.array(a.astype(np.int64) * len(b_ids) + b))
    order, bounds = order_within(pair, numbers(rows["time_us"]), len(pair_keys))
    bounds = np.unique_counts(bounds).values
    start_us, end_us = numbers(rows["time_us"])[order], numbers(rows["end_us"])[order]
    shift_us = (
        numbers(rows["utc_offset_s"])[order].astype(np.int64) * SECOND_US - calendar.origin_us
    )
    anew = contacts.begins_anew(
        start_us, end_us, bounds, round(calendar.settings.merge_minutes * MINUTE_US)
    )
    start_us, end_us = start_us + shift_us, end_us + shift_us
    begun = start_us[anew], np.append(0, anew.cumsum())[bounds].astype(np.int32)
    masks = _masks(*begun, calendar)
    packed = {
        **{name: whole(rows[name].take(order[bounds[:-1]])) for name in ("user_a", "user_b")},
        "starts": as_binary(start_us, bounds),
        "ends": as_binary(end_us, bounds),
        "masks": as_binary(
            masks[:, 1:].ravel(), 3 * np.searchsorted(masks[:, 0], np.arange(len(bounds)))
        ),
    }
    keys = user_keys(
        pc.binary_join_element_wise(
            packed["user_a"].cast(pa.string()), packed["user_b"].cast(pa.string()), "\0"
        ),
        calendar.seed,
    )
    weekly, units = _weekly_odds(*begun, keys, calendar), _units(packed, masks, calendar)
    counts = {
        "weekly": weekly["weekly"],
        "regular": _periods_with(masks, len(keys)),
        "by_chance": weekly["by_chance"],
    }
    pairs = pa.record_batch(packed | units | counts)
    is_tested = ~np.isnan(flat(units["p_values"])).reshape(len(keys), -1).all(axis=1)
    yield pairs if keep_all else pairs.filter(is_tested | (counts["weekly"] > 0))


def contract(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Replace a partition's edges with one from each node to the root of its component there."""
    if parts := list(batches):
        edges = pa.Table.from_batches(parts)
        codes, nodes = encode(pa.chunked_array(edges["src"].chunks + edges["dst"].chunks))
        roots = component_roots(codes.reshape(2, -1).T.astype(np.int64, order="C"), len(nodes))
        yield pa.record_batch({"src": nodes, "dst": nodes.take(roots)})
