"""Measures of an encounter community: its members, its diameter and its broadcast time.

A node is a user and an edge is a pair of users. `ends` is an (edge, 2) array of each edge's nodes.
A community is a slice of `edges`, which holds row numbers of `ends`.

In a broadcast, each member starts with one token, and two members share all their tokens whenever
they meet. Each such exchange is an act. The broadcast ends when every member holds every token.
"""

import heapq

import numpy as np

from habitus.native.shared.arrays import find_root
from habitus.native.shared.chance import Keys
from habitus.native.shared.jit import Floats, Ints, kernel


@kernel
def component_roots(ends: Ints, nodes: int) -> Ints:
    """For each node, the lowest-numbered node of its connected component. Almost O(edges)."""
    parent = np.arange(nodes)
    for edge in range(len(ends)):
        a, b = find_root(parent, ends[edge, 0]), find_root(parent, ends[edge, 1])
        parent[max(a, b)] = min(a, b)
    for node in range(nodes):
        parent[node] = parent[parent[node]]
    return parent


@kernel
def members_of(edges: Ints, bounds: Ints, ends: Ints, nodes: int) -> tuple[Ints, Ints]:
    """Each community's nodes in ascending order, end to end, and their bounds."""
    members = np.empty(len(edges) + len(bounds), np.int64)
    member_bounds = np.zeros(len(bounds), np.int64)
    listed_in = np.full(nodes, -1)
    count = 0
    for community in range(len(bounds) - 1):
        for edge in edges[bounds[community] : bounds[community + 1]]:
            for node in ends[edge]:
                if listed_in[node] != community:
                    listed_in[node], members[count] = community, node
                    count += 1
        members[member_bounds[community] : count].sort()
        member_bounds[community + 1] = count
    return members[:count], member_bounds


@kernel
def _own_tokens(size: int) -> tuple[Keys, Keys]:
    """A bit set for each member that holds only that member's token, and the set of all tokens."""
    tokens = np.zeros((size, (size + 63) // 64), np.uint64)
    everything = np.zeros(tokens.shape[1], np.uint64)
    for member in range(size):
        tokens[member, member // 64] = np.uint64(1) << np.uint64(member % 64)
        everything[member // 64] |= tokens[member, member // 64]
    return tokens, everything


@kernel
def _holds(tokens: Keys, member: int, everything: Keys) -> bool:
    missing = np.uint64(0)
    for word in range(len(everything)):
        missing |= tokens[member, word] ^ everything[word]
    return bool(missing == 0)


@kernel
def _diameter(links: Ints, size: int) -> int:
    """The diameter of a connected graph of `size` members, whose edges are the rows of `links`.

    It is a breadth-first search from all members at once. O(diameter * edges * size / 64).
    """
    reached, everything = _own_tokens(size)
    steps = member = 0
    while member < size:
        before = reached.copy()
        for link in range(len(links)):
            a, b = links[link, 0], links[link, 1]
            for word in range(len(everything)):
                reached[a, word] |= before[b, word]
                reached[b, word] |= before[a, word]
        steps += 1
        while member < size and _holds(reached, member, everything):
            member += 1
    return steps


@kernel
def _broadcast_us(
    edges: Ints, links: Ints, size: int, start_us: int, acts: Ints, act_bounds: Ints
) -> float:
    """The time from `start_us` until every member holds every token; NaN if that never happens.

    `links[i]` are the two members of `edges[i]`, numbered within the community. Simultaneous acts
    are taken in the order of `edges`.
    """
    tokens, everything = _own_tokens(size)
    queue = [(0, 0, 0)]
    queue.clear()
    for link, edge in enumerate(edges):
        first, last = act_bounds[edge], act_bounds[edge + 1]
        at = first + np.searchsorted(acts[first:last], start_us)
        if at < last:
            queue.append((acts[at], link, at))
    heapq.heapify(queue)
    complete = np.zeros(size, np.bool_)
    waiting = size
    while queue:
        time_us, link, at = heapq.heappop(queue)
        a, b = links[link, 0], links[link, 1]
        for word in range(len(everything)):
            tokens[a, word] = tokens[b, word] = tokens[a, word] | tokens[b, word]
        if _holds(tokens, a, everything):
            waiting -= 2 - complete[a] - complete[b]
            complete[a] = complete[b] = True
            if waiting == 0:
                return float(time_us - start_us)
        elif at + 1 < act_bounds[edges[link] + 1]:
            heapq.heappush(queue, (acts[at + 1], link, at + 1))
    return np.nan


@kernel
def diameters_and_broadcasts(
    communities: tuple[Ints, Ints],
    members: tuple[Ints, Ints],
    ends: Ints,
    start_us: Ints,
    acts: tuple[Ints, Ints],
    max_members: int,
) -> tuple[Floats, Floats]:
    """Each community's diameter, and its broadcast time in microseconds from its `start_us`.

    `communities` (their edges), `members` and `acts` are each a tuple of flat values and their
    bounds. `acts` are the sorted times at which each edge exchanges tokens. Memory is quadratic in
    a community's members, so both results are NaN for one with more than `max_members`.
    """
    diameters, durations = np.full(len(start_us), np.nan), np.full(len(start_us), np.nan)
    position = np.empty(ends.max() + 1 if len(ends) else 0, np.int64)
    for c in range(len(start_us)):
        own = members[0][members[1][c] : members[1][c + 1]]
        if len(own) > max_members:
            continue
        for member, node in enumerate(own):
            position[node] = member
        edges = communities[0][communities[1][c] : communities[1][c + 1]]
        links = np.empty((len(edges), 2), np.int64)
        for link, edge in enumerate(edges):
            links[link, 0], links[link, 1] = position[ends[edge, 0]], position[ends[edge, 1]]
        diameters[c] = _diameter(links, len(own))
        durations[c] = _broadcast_us(edges, links, len(own), start_us[c], acts[0], acts[1])
    return diameters, durations
