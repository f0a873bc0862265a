"""The six features of a location graph, by dense algebra and by walking, and cluster signatures.

`places` is one user's places in order of visit, at least two visits of them. Callers apply the
minimum numbers of visits and places.
"""

from collections import Counter
from itertools import pairwise
from math import sqrt

import networkx as nx
import numpy as np
from scipy.optimize import brentq
from scipy.stats import mannwhitneyu

from twins.stays import distance_m

MAX_BETA = 5
HUB_SHARE = 0.8
SIGNIFICANCE = 0.05


def location_graph(places):
    """The graph whose edge a → b weighs how often b directly follows a, self-loops included."""
    graph = nx.DiGraph()
    for (a, b), count in Counter(pairwise(places)).items():
        graph.add_edge(a, b, weight=count)
    return graph


def home_of(places):
    """The place with the most distinct successors, then the most visits, then the earliest."""
    graph = location_graph(places)
    return max(graph, key=lambda p: (graph.out_degree(p), places.count(p), -places.index(p)))


def dead_ends(graph, home):
    """The nodes, other than home, from which home cannot be reached."""
    return set(graph) - nx.ancestors(graph, home) - {home}


def fit_beta(values):
    """The β in [0, 5] for which rank^−β best fits the falling values over their largest.

    The error can have several minima, so this compares both bounds and every point where its slope
    turns upwards on a fine grid. One value fits every β, and gets 0.
    """
    shares = np.array(sorted(values, reverse=True)) / max(values)
    ranks = np.arange(1.0, len(shares) + 1)

    def error(beta):
        return np.sum((ranks**-beta - shares) ** 2)

    def slope(beta):
        return np.sum(-2 * (ranks**-beta - shares) * ranks**-beta * np.log(ranks))

    grid = [(beta, slope(beta)) for beta in np.linspace(0, MAX_BETA, 501)]
    minima = [
        brentq(slope, left, right)
        for (left, left_slope), (right, right_slope) in pairwise(grid)
        if left_slope < 0 <= right_slope
    ]
    return float(min([0, *minima, MAX_BETA], key=error))


def step_matrix(graph, nodes):
    """[i, j] is the chance that a step from nodes[i] goes to nodes[j]; 0 with no successors."""
    weights = nx.to_numpy_array(graph, nodelist=nodes)
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def journey_length(graph, home):
    """The mean number of steps of the journeys that return home, or None if none can."""
    stranded = dead_ends(graph, home)
    if set(graph.successors(home)) <= stranded:
        return None
    nodes = list(graph)
    step = step_matrix(graph, nodes)
    at_home = nodes.index(home)
    onward = step * [node != home and node not in stranded for node in nodes]
    # With Q = onward and r = the chance of stepping home, Q^(n − 1) r is the chance of being back
    # after exactly n steps. Over all n these sum to (I − Q)⁻¹ r, and times n to (I − Q)⁻² r.
    returns = np.linalg.solve(np.eye(len(nodes)) - onward, step[:, at_home])
    steps = np.linalg.solve(np.eye(len(nodes)) - onward, returns)
    return float(steps[at_home] / returns[at_home])


def visit_shares(graph, home):
    """Each node's long-run share of the visits of a walk that goes home from every dead end."""
    nodes = list(graph)
    step = step_matrix(graph, nodes)
    for node in dead_ends(graph, home):
        step[nodes.index(node)] = [other == home for other in nodes]
    # The shares solve π P = π. Any one of those equations is redundant, and gives way to Σ π = 1.
    equations = step.T - np.eye(len(nodes))
    equations[0] = 1
    return np.linalg.solve(equations, [1] + [0] * (len(nodes) - 1))


def hub_size(shares):
    """The fewest nodes that hold 80% of the visits, over √nodes. `shares` has every node's."""
    falling = sorted(shares, reverse=True)
    fewest = min(n for n in range(1, len(shares) + 1) if sum(falling[:n]) >= HUB_SHARE - 1e-9)
    return fewest / sqrt(len(shares))


def features(places, positions=None):
    """The six features by name. `positions` is {place: (lat, lon)}.

    The distances are over the moves whose two ends have a position, and None if there are none.
    """
    places = list(places)
    positions = positions or {}
    graph = location_graph(places)
    home = home_of(places)
    lengths = [
        distance_m(positions[a], positions[b])
        for a, b in pairwise(places)
        if a != b and a in positions and b in positions
    ]
    return {
        "degree_beta": fit_beta([degree for _, degree in graph.out_degree]),
        "transition_beta": fit_beta([weight for _, _, weight in graph.edges(data="weight")]),
        "median_distance_m": float(np.quantile(lengths, 0.5)) if lengths else None,
        "decile9_distance_m": float(np.quantile(lengths, 0.9)) if lengths else None,
        "journey_length": journey_length(graph, home),
        "hub_size": hub_size(visit_shares(graph, home)),
    }


def simulated_walk(places, steps, rng):
    """(journey length, hub size) as seen on one random walk of `steps` steps from home.

    Every step visits the node that it lands on. From a dead end the next step is the restart, which
    visits home and completes no journey. `rng` is a NumPy generator or a `random.Random`.
    """
    places = list(places)
    graph = location_graph(places)
    home = home_of(places)
    stranded = dead_ends(graph, home)
    followers = {node: [b for a, b in pairwise(places) if a == node] for node in graph}

    visits = Counter()
    journeys = []
    here, length = home, 0
    for _ in range(steps):
        if here in stranded:
            here, length = home, 0
        else:
            here = followers[here][int(rng.random() * len(followers[here]))]
            length += 1
            if here == home:
                journeys.append(length)
                length = 0
        visits[here] += 1
    mean_length = sum(journeys) / len(journeys) if journeys else None
    return mean_length, hub_size([visits[node] / steps for node in graph])


def signature(standardised, members):
    """For each feature, whether the members are lower (-1), higher (1) or no different (0).

    `standardised` is [user, feature], and `members` a boolean mask or a list of its rows. The test
    is against all other users; with no members or no others, nothing is different.
    """
    table = np.asarray(standardised, dtype=float)
    is_member = np.zeros(len(table), dtype=bool)
    is_member[list(members)] = True
    signs = []
    for column in table.T:
        own, others = column[is_member], column[~is_member]
        differs = (
            len(own) > 0
            and len(others) > 0
            and mannwhitneyu(own, others, alternative="two-sided").pvalue < SIGNIFICANCE
        )
        signs.append(int(np.sign(own.mean() - others.mean())) if differs else 0)
    return tuple(signs)
