"""The six features of each user's location graph (Martin, Wiedemann, Reck and Raubal 2023).

The graph's nodes are the user's places, numbered from 0 in order of first visit. The weight of edge
a -> b is how often a visit to b directly follows a visit to a.
"""

import math

import numpy as np

from habitus.native.profiles.walks import walk
from habitus.native.shared.arrays import group_into
from habitus.native.shared.jit import Flags, Floats, Ints, as_int, kernel
from habitus.native.shared.sphere import distance_m

FEATURES = 6
_MAX_BETA, _GRID_STEP = 5.0, 0.125
_HUB_SHARE = 0.8 - 1e-9


@kernel
def location_graph(place: Ints, nodes: int) -> tuple[Ints, Ints, Ints]:
    """One user's graph in compressed sparse row form: (starts, targets, weights). O(visits).

    Node i's edges are `starts[i]:starts[i + 1]`, in ascending order of target.
    """
    moves = len(place) - 1
    by_target, by_source = np.empty(moves, np.int32), np.empty(moves, np.int32)
    starts = np.empty(nodes + 1, np.int32)
    group_into(place[1:], by_target, starts)
    group_into(place[by_target], by_source, starts)
    targets, weights = np.empty(moves, np.int32), np.zeros(moves, np.int32)
    edges = 0
    for node in range(nodes):
        first, last, starts[node] = starts[node], starts[node + 1], edges
        for move in range(first, last):
            target = place[by_target[by_source[move]] + 1]
            if move == first or target != targets[edges - 1]:
                targets[edges] = target
                edges += 1
            weights[edges - 1] += 1
    starts[nodes] = edges
    return starts, targets[:edges], weights[:edges]


@kernel
def _falling(counts: Ints) -> Floats:
    """Whole numbers sorted downwards and divided by the largest. O(values + largest)."""
    largest = counts.max()
    repeats, values = np.zeros(largest + 1, np.int32), np.empty(len(counts))
    for count in counts:
        repeats[count] += 1
    at = 0
    for count in range(largest, -1, -1):
        for _ in range(repeats[count]):
            values[at] = count / largest
            at += 1
    return values


@kernel
def _power_law(values: Floats, log_rank: Floats, ratio: Floats) -> float:
    """The beta in [0, 5] that minimises the sum of (value - rank^-beta)^2, with ranks from 1.

    A grid search comes first. It moves from one beta to the next by multiplying the fitted values
    by `ratio`, which is rank^-_GRID_STEP. Newton's method then refines the best grid point, and
    falls back on bisection to stay between that point's neighbours.
    """
    fitted = np.ones(len(values))
    beta, least = 0.0, np.inf
    for point in range(round(_MAX_BETA / _GRID_STEP) + 1):
        error = 0.0
        for rank in range(len(values)):
            error += (values[rank] - fitted[rank]) ** 2
            fitted[rank] *= ratio[rank]
        if error < least:
            beta, least = point * _GRID_STEP, error
    low, high = max(beta - _GRID_STEP, 0.0), min(beta + _GRID_STEP, _MAX_BETA)
    for _ in range(60):
        slope = bend = 0.0
        for rank in range(1, len(values)):
            fit = math.exp(-beta * log_rank[rank])
            slope += (values[rank] - fit) * fit * log_rank[rank]
            bend += (2 * fit - values[rank]) * fit * log_rank[rank] ** 2
        low, high = (low, beta) if slope >= 0 else (beta, high)
        step = -slope / bend if bend > 0 else np.inf
        if not low <= beta + step <= high:
            step = (low + high) / 2 - beta
        beta += step
        if abs(step) < 1e-8:
            break
    return beta


@kernel
def _quantile(values: Floats, cumulative: Ints, share: float) -> float:
    """A linearly interpolated quantile of sorted `values` with the given cumulative counts."""
    position = share * (cumulative[-1] - 1)
    below = values[np.searchsorted(cumulative, math.floor(position), "right")]
    above = values[np.searchsorted(cumulative, math.ceil(position), "right")]
    return float(below + (above - below) * (position % 1))


@kernel
def _trip_quantiles(
    starts: Ints, targets: Ints, weights: Ints, points: Floats
) -> tuple[float, float]:
    """The median and ninth decile, in metres, of the moves between two places with coordinates."""
    lengths, trips = np.empty(len(targets)), np.empty(len(targets), np.int64)
    count = 0
    for node in range(len(starts) - 1):
        for edge in range(starts[node], starts[node + 1]):
            if targets[edge] != node and not math.isnan(points[node, 0] + points[targets[edge], 0]):
                lengths[count], trips[count] = (
                    distance_m(points, node, points, targets[edge]),
                    weights[edge],
                )
                count += 1
    if not count:
        return np.nan, np.nan
    order = np.argsort(lengths[:count])
    lengths, cumulative = lengths[order], trips[order].cumsum()
    return _quantile(lengths, cumulative, 0.5), _quantile(lengths, cumulative, 0.9)


@kernel
def _home_and_inner(place: Ints, degrees: Ints) -> tuple[int, Flags]:
    """The home node, and a flag for each other node from which home can be reached.

    Home has the most distinct successors. Ties go to more visits, then to the earlier first visit.
    """
    visits, last_visit = np.zeros(len(degrees), np.int64), np.empty(len(degrees), np.int64)
    for i, node in enumerate(place):
        visits[node] += 1
        last_visit[node] = i
    home = np.argmax(degrees * np.int64(len(place) + 1) + visits)
    # If a node leads home, so does every node that was visited before that node's last visit.
    inner, horizon, i = np.zeros(len(degrees), np.bool_), last_visit[home], 0
    while i <= horizon:
        inner[place[i]], horizon = place[i] != home, max(horizon, last_visit[place[i]])
        i += 1
    return int(home), inner


@kernel
def _hub_size(visits: Floats) -> float:
    """The fewest nodes that have 80% of `visits`, over the square root of the number of nodes."""
    needed, rising = _HUB_SHARE * visits.sum(), np.sort(visits)
    nodes = 0
    while needed > 0:
        nodes += 1
        needed -= rising[-nodes]
    return nodes / math.sqrt(len(visits))


@kernel
def graph_features(place: Ints, spans: Ints, points: Floats, first_point: Ints) -> Floats:
    """A row of features for each span (first, end) of `place`, which must have two places or more.

    The columns are the power-law exponents of the out-degrees and of the edge weights, the median
    and ninth decile of the moves' lengths in metres, the mean steps of a random walk's journey from
    home and back, and the hub size. Span u's places have the unit vectors
    `points[first_point[u]:]`. Memory is O(the longest span).
    """
    features = np.empty((len(spans), FEATURES))
    log_rank = np.log(np.arange(1, 1 + (spans[:, 1] - spans[:, 0]).max() if len(spans) else 1))
    ratio = np.exp(-_GRID_STEP * log_rank)
    for u in range(len(spans)):
        own = place[spans[u, 0] : spans[u, 1]]
        starts, targets, weights = location_graph(own, as_int(own.max() + 1))
        degrees = starts[1:] - starts[:-1]
        chances = np.empty(len(weights))
        for node in range(len(degrees)):
            total = weights[starts[node] : starts[node + 1]].sum()
            for edge in range(starts[node], starts[node + 1]):
                chances[edge] = weights[edge] / total
        home, inner = _home_and_inner(own, degrees)
        features[u, 0] = _power_law(_falling(degrees), log_rank, ratio)
        features[u, 1] = _power_law(_falling(weights), log_rank, ratio)
        features[u, 2], features[u, 3] = _trip_quantiles(
            starts, targets, weights, points[first_point[u] :]
        )
        features[u, 4], visits = walk((starts, targets, chances), inner, home)
        features[u, 5] = _hub_size(visits)
    return features


@kernel
def location_edges(place: Ints, bounds: Ints) -> Ints:
    """The edges of every user's graph, as rows of (user, source, target, transitions)."""
    rows = np.empty((len(place), 4), np.int32)
    count = 0
    for u in range(len(bounds) - 1):
        own = place[bounds[u] : bounds[u + 1]]
        starts, targets, weights = location_graph(own, as_int(own.max() + 1))
        for node in range(len(starts) - 1):
            for edge in range(starts[node], starts[node + 1]):
                rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = (
                    u,
                    node,
                    targets[edge],
                    weights[edge],
                )
                count += 1
    return rows[:count]
