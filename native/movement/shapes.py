"""Day shapes (Schneider et al. 2013): the directed graph of one day's moves between places.

A graph is a number whose bit `MAX_PLACES * i + j` says that there is a move from node i to node j.
"""

import numpy as np

from habitus.model.units import DAY_US
from habitus.native.shared.jit import Ints, as_int, kernel

MAX_PLACES = 6
# Stands for the graph of any day with more than MAX_PLACES places.
LARGE = 1 << MAX_PLACES**2


@kernel
def day_graphs(
    place: Ints, arrive_us: Ints, leave_us: Ints, bounds: Ints, day_start_us: int
) -> tuple[Ints, Ints]:
    """The graph of each day on which a visit begins, and each user's bounds in days. O(n).

    Times are on the local clock. A visit that lasts into a later day, as a night at home does, is
    also where that day begins. Nodes are numbered by first visit, and each user's places from 0.
    """
    graphs, day_bounds = np.empty(len(place), np.int64), np.zeros(len(bounds), np.int32)
    most_places = place.max() + 1 if len(place) else 0
    seen_on, node_of = np.full(most_places, -1, np.int32), np.zeros(most_places, np.int32)
    today = -1
    for u in range(len(bounds) - 1):
        nodes = node = graph = 0
        morning_us = -(2**62)
        for i in range(bounds[u], bounds[u + 1]):
            last_morning_us = morning_us
            morning_us = (arrive_us[i] - day_start_us) // DAY_US * DAY_US + day_start_us
            # Written with few branches, as each new day would be mispredicted.
            goes_on = as_int(morning_us == last_morning_us)
            today += 1 - goes_on
            nodes, node, graph = nodes * goes_on, node * goes_on, graph * goes_on
            if (leave_us[max(i - 1, 0)] >= morning_us) & (goes_on == 0) & (i > bounds[u]):
                seen_on[place[i - 1]], node_of[place[i - 1]], nodes = today, 0, 1
            at = np.uint32(place[i])
            is_new = as_int(seen_on[at] != today)
            before, node = node, is_new * nodes + (1 - is_new) * node_of[at]
            seen_on[at], node_of[at] = today, node
            nodes += is_new
            graph |= as_int(before != node) << min(MAX_PLACES * before + node, 62)
            graphs[today] = graph if nodes <= MAX_PLACES else LARGE
        day_bounds[u + 1] = today + 1
    return graphs[: today + 1], day_bounds


@kernel
def _renumbered(graph: int, new: Ints) -> int:
    """The graph with each node i renumbered as `new[i]`."""
    result = 0
    for i in range(len(new)):
        for j in range(len(new)):
            result |= (graph >> (MAX_PLACES * i + j) & 1) << (MAX_PLACES * new[i] + new[j])
    return result


@kernel
def _least_numbering(graph: int, degrees: Ints, new: Ints) -> int:
    """The smallest graph among all numberings of the nodes in order of falling degree.

    The search backtracks, with `new` as scratch space.
    """
    least, node, taken = LARGE, 0, 0
    new[:] = -1
    while 0 <= node < len(new):
        first = after = 0
        for degree in degrees:
            first, after = first + (degree > degrees[node]), after + (degree >= degrees[node])
        if new[node] >= 0:
            taken, first = taken & ~(1 << new[node]), new[node] + 1
        while first < after and taken >> first & 1:
            first += 1
        if first >= after:
            new[node], node = -1, node - 1
            continue
        new[node], taken = first, taken | 1 << first
        if node + 1 < len(new):
            node += 1
        else:
            least = min(least, _renumbered(graph, new))
    return least


@kernel
def canonical(graphs: Ints) -> Ints:
    """Each graph renumbered so that isomorphic graphs are equal. Nodes of higher degree come first.

    Only nodes of equal degree are permuted: 720 numberings for a ring of six, and a few for most
    graphs.
    """
    result = graphs.copy()
    degrees, new = np.empty(MAX_PLACES, np.int64), np.empty(MAX_PLACES, np.int64)
    for at, graph in enumerate(graphs):
        if 0 < graph < LARGE:
            degrees[:] = 0
            for edge in range(MAX_PLACES**2):
                degrees[edge // MAX_PLACES] += (graph >> edge & 1) * (MAX_PLACES + 1)
                degrees[edge % MAX_PLACES] += (graph >> edge & 1) * MAX_PLACES
            nodes = np.count_nonzero(degrees)
            result[at] = _least_numbering(graph, degrees[:nodes], new[:nodes])
    return result
