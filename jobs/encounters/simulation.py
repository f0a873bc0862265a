"""Sets the protocol up on a small network: what each node mines alone, and who meets when."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from habitus.engine.arrow_udfs import with_narrow_offsets
from habitus.engine.frames import local_frame
from habitus.jobs.encounters import tables
from habitus.jobs.encounters.protocol import Budget, Community, Learnt, Simulation, bits, positions
from habitus.model.units import DAY_US, EPOCH, HOUR_US
from habitus.model.wording import counted
from habitus.native.encounters import recs
from habitus.native.shared.jit import Ints
from habitus.pipeline.context import Context
from habitus.udfs.encounters.communities import Network
from habitus.udfs.encounters.pairs import Calendar
from habitus.udfs.shared.arrow import bounds_from, owners

Row = dict[str, object]


def simulate(pairs: DataFrame, calendar: Calendar, context: Context) -> DataFrame:
    """The `encounter_protocol` table. The pairs, of a few hundred users, come to the driver."""
    network = Network(
        with_narrow_offsets(pairs.toArrow().combine_chunks().to_batches()[0]), calendar
    )
    rows = pd.DataFrame(run_protocol(network), columns=tables.PROTOCOL.names)
    if len(rows):
        late = rows["constructed_hours"].isna().sum()
        context.notes.append(
            f"The protocol builds {counted(len(rows), 'community', 'communities')}; "
            f"{counted(late, 'is', 'are')} not finished in the first replay."
        )
    return local_frame(pairs.sparkSession, rows, tables.PROTOCOL)


def run_protocol(network: Network) -> Iterator[Row]:
    """A row for each community that all its members end up holding."""
    calendar = network.calendar
    budget, units = Budget(calendar.settings.max_protocol_steps), dict(network.units())
    for hours in calendar.settings.snapshot_hours:
        own = {
            u: e
            for u, e in units.items()
            if u < calendar.first_rec_unit and calendar.pec_unit(u)[0] == hours
        }
        yield from _pecs(network, hours, own, budget)
    for unit, edges in units.items():
        if unit >= calendar.first_rec_unit:
            yield from _recs(network, unit, edges, budget)


def _stars(network: Network, edges: Ints) -> Iterator[tuple[int, Ints]]:
    """Each node with its own edges among `edges`, which are all that it can observe."""
    ends = network.ends[edges]
    for node in np.unique(ends).tolist():
        yield node, edges[(ends == node).any(axis=1)]


def _community(network: Network, edges: Ints, times: int) -> Community:
    return Community(bits(edges.tolist()), bits(network.ends[edges].ravel().tolist()), times)


def _meetings(
    network: Network, hours: int, start_us: int, end_us: int
) -> list[tuple[int, int, int]]:
    acts, bounds = network.acts[hours]
    inside = (start_us <= acts) & (acts < end_us)
    time_us, edge = acts[inside] - start_us, owners(bounds)[inside]
    order = np.lexsort((edge, time_us))
    return list(zip(time_us[order].tolist(), *network.ends[edge[order]].T.tolist(), strict=True))


def _period(times: int) -> int:
    first = times & -times
    return ((times ^ first) & -(times ^ first)).bit_length() - first.bit_length()


def _is_periodic(min_support: int, max_period: int, times: int) -> bool:
    return times.bit_count() >= min_support and _period(times) <= max_period


def _pecs(network: Network, hours: int, units: Mapping[int, Ints], budget: Budget) -> Iterator[Row]:
    calendar, settings = network.calendar, network.calendar.settings
    simulation = Simulation(
        partial(_is_periodic, settings.min_support, settings.max_period), budget
    )
    for unit, taking_part in units.items():
        period = calendar.pec_unit(unit)[1]
        for node, star in _stars(network, taking_part):
            found, edges = network.pecs(unit, star, listed=True)
            for (first, support, _), (low, high) in zip(
                found.tolist(), pairwise(bounds_from(found[:, 2])), strict=True
            ):
                times = bits(range(first, first + support * period, period))
                simulation.learn(node, _community(network, edges[low:high], times), Learnt(0, 0))
    simulation.replay(_meetings(network, hours, 0, calendar.length_us + 1))
    for community, row in _agreed(network, simulation.knowledge):
        timing = {
            "snapshot_hours": hours,
            "period": _period(community.times),
            "support": community.times.bit_count(),
        }
        yield {
            "kind": "pec",
            **row,
            **timing,
            **_start(positions(community.times)[0] * hours * HOUR_US, calendar),
        }


def _recs(network: Network, unit: int, taking_part: Ints, budget: Budget) -> Iterator[Row]:
    calendar, simulation = network.calendar, Simulation(bool, budget)
    fences = np.unique(network.masks(unit, taking_part)[:, 1:])
    for node, star in _stars(network, taking_part):
        masks = network.masks(unit, star)
        edges, bounds = recs.mine_recs(masks, network.ends, calendar.settings.max_community_edges)
        common, common_bounds = recs.common_masks(edges, bounds, masks)
        stretches = np.searchsorted(fences, common).tolist()
        for (low, high), (first, last) in zip(
            pairwise(bounds), pairwise(common_bounds), strict=True
        ):
            times = sum((1 << end) - (1 << start) for start, end in stretches[first:last])
            simulation.learn(node, _community(network, edges[low:high], times), Learnt(0, 0))
    period = unit - calendar.first_rec_unit
    start_us, end_us = calendar.period_start_us(period), calendar.period_start_us(period + 1)
    simulation.replay(_meetings(network, calendar.settings.snapshot_hours[0], start_us, end_us))
    for _, row in _agreed(
        network, {node: simulation.settled(node) for node in simulation.knowledge}
    ):
        yield {"kind": "rec", **row, **_start(start_us, calendar)}


def _start(time_us: int, calendar: Calendar) -> Row:
    day, rest_us = divmod(calendar.origin_us + time_us, DAY_US)
    return {"first_day": EPOCH + timedelta(day), "first_hour": rest_us // HOUR_US}


def _agreed(
    network: Network, knowledge: Mapping[int, Mapping[Community, Learnt]]
) -> Iterator[tuple[Community, Row]]:
    """Each community that a node holds, with when its last member came to hold it."""
    for community in {community for known in knowledge.values() for community in known}:
        last = max(knowledge[node][community] for node in positions(community.nodes))
        edges = np.array(positions(community.edges))
        alone = edges, np.array([0, len(edges)])
        graph = network.describe(*alone, *network.members(*alone))
        hours = last.time_us / HOUR_US if last.replay <= 1 else None
        yield (
            community,
            {name: column[0].as_py() for name, column in graph.items()}
            | {"replays": last.replay, "constructed_hours": hours},
        )
