"""Mines the communities in a task's units: one pass counts them, and another lists them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import DAY_US, HOUR_US, SECOND_US
from habitus.native.encounters import chance, communities, pecs, recs
from habitus.native.shared.jit import Flags, Ints
from habitus.udfs.encounters.pairs import Calendar, acts_of
from habitus.udfs.shared.arrow import (
    as_lists,
    bounds_from,
    bounds_of,
    cuts,
    encode_in_order,
    flat,
    from_binary,
    nullable,
    owners,
)

COUNTS = "unit int, communities bigint, shuffled bigint, edges bigint"
_EDGES_PER_BATCH = 500_000


@dataclass
class Network:
    """Packed pairs in order of their ids, as edges between nodes numbered in order of id."""

    pairs: pa.RecordBatch
    calendar: Calendar

    def __post_init__(self) -> None:
        self.pairs = self.pairs.sort_by([("user_a", "ascending"), ("user_b", "ascending")])
        codes, self.user_ids = encode_in_order(
            pa.concat_arrays([self.pairs["user_a"], self.pairs["user_b"]])
        )
        self.ends = codes.reshape(2, -1).T.astype(np.int64, order="C")
        self.acts = {
            hours: acts_of(self.pairs, hours) for hours in self.calendar.settings.snapshot_hours
        }
        self._presence: dict[tuple[int, bool], tuple[Ints, Ints]] = {}

    def units(self) -> Iterator[tuple[int, Ints]]:
        """Each unit, with the edges that take part in it."""
        unit, edge = flat(self.pairs["units"]), owners(bounds_of(self.pairs["units"]))
        for each in np.unique(unit).tolist():
            yield each, edge[unit == each].astype(np.int64)

    def pecs(
        self, unit: int, edges: Ints, *, shuffled: bool = False, listed: bool = False
    ) -> tuple[Ints, Ints]:
        hours, period = self.calendar.pec_unit(unit)
        presence, support = self.presence(hours, shuffled), self.calendar.settings.min_support
        return pecs.mine_pecs(presence, self.ends, edges, period, support, listed)

    def beyond_chance(self, unit: int, found: Ints, listed: Ints, level: float) -> Flags:
        """Whether half of each PEC's edges or more have a p-value of at most `level` for it."""
        hours, period = self.calendar.pec_unit(unit)
        sizes = self.calendar.settings.snapshot_hours
        best = flat(self.pairs["p_values"])[sizes.index(hours) :: len(sizes)]
        edges, odds = np.where(best[listed] <= level, listed, -1), self.calendar.odds[hours]
        unlikely = chance.unlikely_edges(self.presence(hours), found, edges, period, odds, level)
        return 2 * unlikely >= found[:, 2]

    def presence(self, hours: int, shuffled: bool = False) -> tuple[Ints, Ints]:
        if (hours, shuffled) not in self._presence:
            self._presence[hours, shuffled] = self.calendar.presence(
                self.acts[hours], hours, shuffled=shuffled
            )
        return self._presence[hours, shuffled]

    @cached_property
    def _all_masks(self) -> Ints:
        values, bounds = from_binary(self.pairs["masks"], np.int64)
        return np.column_stack([owners(bounds // 3), values.reshape(-1, 3)])

    def masks(self, unit: int, edges: Ints) -> Ints:
        """When `edges` are regular in a unit's period, as rows of (edge, from, to)."""
        rows = self._all_masks
        own = (rows[:, 1] == unit - self.calendar.first_rec_unit) & np.isin(rows[:, 0], edges)
        return np.ascontiguousarray(rows[own][:, [0, 2, 3]])

    def members(self, edges: Ints, bounds: Ints) -> tuple[Ints, Ints]:
        return communities.members_of(edges, bounds, self.ends, len(self.user_ids))

    def describe(
        self, edges: Ints, bounds: Ints, members: Ints, member_bounds: Ints
    ) -> dict[str, pa.Array]:
        """The columns members and edges."""
        links = pa.StructArray.from_arrays(
            [self.pairs[end].take(edges) for end in ("user_a", "user_b")], ["user_a", "user_b"]
        )
        return {
            "members": as_lists(self.user_ids.take(members), member_bounds),
            "edges": as_lists(links, bounds),
        }

    def measure(self, edges: Ints, bounds: Ints, start_us: Ints, hours: int) -> dict[str, pa.Array]:
        """The columns members, edges, diameter and broadcast_hours."""
        edges = edges[np.lexsort((edges, owners(bounds)))]
        members = self.members(edges, bounds)
        diameter, duration_us = communities.diameters_and_broadcasts(
            (edges, bounds),
            members,
            self.ends,
            start_us,
            self.acts[hours],
            self.calendar.settings.max_measured_members,
        )
        measures = {
            "diameter": nullable(diameter).cast(pa.int32()),
            "broadcast_hours": nullable(duration_us / HOUR_US),
        }
        return self.describe(edges, bounds, *members) | measures


def _networks(batches: Iterator[pa.RecordBatch], calendar: Calendar) -> Iterator[Network]:
    if parts := list(batches):
        pairs = pa.concat_batches(parts)
        for bucket in pairs["bucket"].unique():
            yield Network(pairs.filter(pc.equal(pairs["bucket"], bucket)), calendar)


def _in_batches(edges: Ints, bounds: Ints) -> Iterator[tuple[slice, Ints, Ints]]:
    """Cut the communities into batches: each batch's slice of them, its edges and their bounds."""
    for first, last in cuts(bounds, _EDGES_PER_BATCH):
        own = bounds[first : last + 1].astype(np.int64)
        yield slice(first, last), edges[own[0] : own[-1]], own - own[0]


def count_communities(
    batches: Iterator[pa.RecordBatch], calendar: Calendar
) -> Iterator[pa.RecordBatch]:
    """How many communities each unit has, also when shuffled, and their summed edges."""
    rows, room = [], calendar.settings.max_community_edges
    for network in _networks(batches, calendar):
        for unit, edges in network.units():
            if unit < calendar.first_rec_unit:
                real, shuffled = (
                    network.pecs(unit, edges, shuffled=each)[0] for each in (False, True)
                )
                rows.append((unit, len(real), len(shuffled), int(real[:, 2].sum())))
            elif room >= 0:
                listed, bounds = recs.mine_recs(network.masks(unit, edges), network.ends, room)
                rows.append((unit, len(bounds) - 1, 0, len(listed)))
                room -= len(listed)
    units, *counts = np.array(rows, np.int64).reshape(-1, 4).T.copy()
    yield pa.record_batch(
        [units.astype(np.int32), *counts], ["unit", "communities", "shuffled", "edges"]
    )


def _day(time_us: Ints, calendar: Calendar) -> pa.Array:
    return pa.array(((time_us + calendar.origin_us) // DAY_US).astype(np.int32), pa.date32())


def list_pecs(
    batches: Iterator[pa.RecordBatch], calendar: Calendar, level: float
) -> Iterator[pa.RecordBatch]:
    """The rows of `pecs`. A pair's meetings are beyond chance at a p-value of `level` or less."""
    for network in _networks(batches, calendar):
        for unit, taking_part in network.units():
            if unit >= calendar.first_rec_unit:
                continue
            hours, period = calendar.pec_unit(unit)
            found, listed = network.pecs(unit, taking_part, listed=True)
            marks = network.beyond_chance(unit, found, listed, level)
            for some, edges, bounds in _in_batches(listed, bounds_from(found[:, 2])):
                start_us, support = (
                    found[some, 0] * hours * HOUR_US,
                    found[some, 1].astype(np.int32),
                )
                timing = {
                    "first_day": _day(start_us, calendar),
                    "first_hour": (start_us % DAY_US // HOUR_US).astype(np.int32),
                    "snapshot_hours": np.full_like(support, hours),
                    "period": np.full_like(support, period),
                    "support": support,
                    "beyond_chance": marks[some],
                }
                yield pa.record_batch(network.measure(edges, bounds, start_us, hours) | timing)


def list_recs(batches: Iterator[pa.RecordBatch], calendar: Calendar) -> Iterator[pa.RecordBatch]:
    for network in _networks(batches, calendar):
        for unit, taking_part in network.units():
            if unit < calendar.first_rec_unit:
                continue
            masks = network.masks(unit, taking_part)
            listed, all_bounds = recs.mine_recs(
                masks, network.ends, calendar.settings.max_community_edges
            )
            for _, edges, bounds in _in_batches(listed, all_bounds):
                start_us = np.full(
                    len(bounds) - 1, calendar.period_start_us(unit - calendar.first_rec_unit)
                )
                common, common_bounds = recs.common_masks(edges, bounds, masks)
                seconds = [(side // SECOND_US).astype(np.int32) for side in common.T]
                timing = {
                    "period_start": _day(start_us, calendar),
                    "mask": as_lists(
                        pa.StructArray.from_arrays(seconds, ["start_s", "end_s"]), common_bounds
                    ),
                }
                hours = calendar.settings.snapshot_hours[0]
                yield pa.record_batch(network.measure(edges, bounds, start_us, hours) | timing)
