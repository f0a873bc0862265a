"""Periodic and regular encounter communities, by trying every set of snapshots and every instant.

Times are seconds since 1970 on the local clock. An edge is (a, b), with a < b as text, and an edge
set is a frozenset of edges. Callers leave out over-long rows.
"""

from collections import defaultdict, namedtuple
from datetime import date, timedelta
from fractions import Fraction
from itertools import combinations, pairwise
from statistics import mean, variance

import networkx as nx

from twins.regularity import interval_width, periods

Encounter = namedtuple("Encounter", "a b start end")

EPOCH = date(1970, 1, 1)
HOUR_S = 3600
DAY_S = 24 * HOUR_S
WEEK_S = 7 * DAY_S
CONTINUATION_S = 600
TOLERANCE_S = 3600
MASK_RADIUS_S = 1800


def components(edges):
    """The edge set of each connected component."""
    return [
        frozenset((a, b) for a, b in edges if a in nodes)
        for nodes in nx.connected_components(nx.Graph(list(edges)))
    ]


def diameter(edges):
    """The most hops between two members of a connected edge set."""
    return nx.diameter(nx.Graph(list(edges)))


def boundaries(encounters, hours):
    """The times that fence the snapshots, from the first start's midnight to past the last end."""
    if not encounters:
        return []
    last_end = max(row.end for row in encounters)
    times = [min(row.start for row in encounters) // DAY_S * DAY_S]
    while times[-1] <= last_end:
        times.append(times[-1] + hours * HOUR_S)
    return times


def snapshots(encounters, hours=24):
    """The edge set of each snapshot, from the first start's midnight to the last with an edge."""
    found = [
        frozenset(
            (row.a, row.b)
            for row in encounters
            if max(row.start, opening) < min(row.end, closing) or opening <= row.start < closing
        )
        for opening, closing in pairwise(boundaries(encounters, hours))
    ]
    while found and not found[-1]:
        found.pop()
    return found


def pecs(snapshots, min_support=4, max_period=30):
    """The parsimonious PECs, as a set of (edge set, first snapshot, period, support).

    Snapshots are numbered from 0. `min_support` is 2 or more, since one snapshot has no period.
    """
    candidates = {}
    for first, last in combinations(range(len(snapshots)), 2):
        for period in range(1, max_period + 1):
            steps = frozenset(range(first, last + 1, period))
            if last in steps and len(steps) >= min_support:
                always = frozenset.intersection(*(frozenset(snapshots[i]) for i in steps))
                for edges in components(always):
                    candidates[edges, steps] = (edges, first, period, len(steps))

    def is_subsumed(edges, steps):
        return any(
            edges <= other_edges and steps <= other_steps
            for other_edges, other_steps in candidates
            if (other_edges, other_steps) != (edges, steps)
        )

    return {pec for candidate, pec in candidates.items() if not is_subsumed(*candidate)}


def chronologies(encounters):
    """{edge: starts of its rows that do not continue an earlier row}, over the whole data."""
    starts = defaultdict(list)
    ends = defaultdict(list)
    for row in sorted(encounters, key=lambda row: (row.start, row.end)):
        edge = (row.a, row.b)
        if not ends[edge] or row.start - max(ends[edge]) > CONTINUATION_S:
            starts[edge].append(row.start)
        ends[edge].append(row.end)
    return dict(starts)


def around_week(u, v):
    """The seconds between two offsets, the shorter way around the week."""
    return min((u - v) % WEEK_S, (v - u) % WEEK_S)


def regular_events(windows, max_diversity):
    """The offsets of one pair's regular events. `windows` holds each week's list of offsets.

    An event at offset 0 has no segment before it. A pair with an empty week has no regular events.
    """
    events = {u for offsets in windows for u in offsets}
    segments = list(pairwise(sorted({0, WEEK_S, *events})))

    def is_steady(left):
        # Squared and in fractions, so that rounding cannot fail a c that sits on the threshold.
        widths = [Fraction(interval_width(offsets, WEEK_S, left)) for offsets in windows]
        return variance(widths) <= (Fraction(str(max_diversity)) * mean(widths)) ** 2

    return [
        u
        for u in sorted(events)
        if all(any(around_week(u, v) <= TOLERANCE_S for v in offsets) for offsets in windows)
        and any(is_steady(left) for left, right in segments if u in (left, right))
    ]


def covers(events, instant):
    """Whether the mask of a pair with these regular events holds an instant of the week."""
    return any((instant - (u - MASK_RADIUS_S)) % WEEK_S < 2 * MASK_RADIUS_S for u in events)


def joined(pieces):
    """Ordered, disjoint (from, to) intervals, with those that touch made one."""
    intervals = []
    for left, right in pieces:
        if intervals and intervals[-1][1] == left:
            intervals[-1] = (intervals[-1][0], right)
        else:
            intervals.append((left, right))
    return intervals


def period_recs(regular):
    """{edge set: mask} in one period, from {edge: offsets of its regular events}."""
    cuts = {0, WEEK_S}
    for events in regular.values():
        cuts |= {(u + side * MASK_RADIUS_S) % WEEK_S for u in events for side in (-1, 1)}
    # No mask opens or closes inside a piece, so its first instant stands for all of it.
    active = {
        (left, right): {edge for edge, events in regular.items() if covers(events, left)}
        for left, right in pairwise(sorted(cuts))
    }
    return {
        community: joined(piece for piece in active if community <= active[piece])
        for edges in active.values()
        for community in components(edges)
    }


def recs(encounters, max_diversity=0.2):
    """{(period's first date, edge set): mask}.

    A mask is a sorted list of maximal (from, to) seconds into the week, split at the week's end.
    The periods come from the starts of all rows, those that continue an encounter included.
    """
    if not encounters:
        return {}
    days = [EPOCH + timedelta(days=row.start // DAY_S) for row in encounters]
    found = {}
    for first_day, weeks in periods(min(days), max(days), window_days=7, windows=4):
        openings = [(first_day - EPOCH).days * DAY_S + i * WEEK_S for i in range(weeks)]
        regular = {}
        for edge, starts in chronologies(encounters).items():
            windows = [
                [t - opening for t in starts if opening <= t < opening + WEEK_S]
                for opening in openings
            ]
            regular[edge] = regular_events(windows, max_diversity)
        for community, mask in period_recs(regular).items():
            found[first_day, community] = mask
    return found


def broadcast(edges, encounters, start, hours=24):
    """The seconds from `start` until every member holds every token, or None if they never do.

    `encounters` is the whole data, which fixes the snapshot boundaries. An encounter acts at its
    start and at each boundary strictly inside it. Simultaneous ones act in order of (a, b) as text.
    """
    fences = boundaries(encounters, hours)
    swaps = [
        (time, row.a, row.b)
        for row in encounters
        if (row.a, row.b) in edges
        for time in [row.start, *(fence for fence in fences if row.start < fence < row.end)]
        if time >= start
    ]
    members = {member for edge in edges for member in edge}
    tokens = {member: {member} for member in members}
    for time, a, b in sorted(swaps, key=lambda swap: (swap[0], str(swap[1]), str(swap[2]))):
        tokens[a] = tokens[b] = tokens[a] | tokens[b]
        if all(held == members for held in tokens.values()):
            return time - start
    return None


def merged_stays(stays, default_s):
    """{place: [(user, start, end)]}, with each user's overlapping stays there made one.

    A stay is [start, end), so stays that only touch stay apart, and one of no length is left out.
    """
    own = defaultdict(list)
    for user, place, start, end in stays:
        own[user, place].append((start, start + default_s if end is None else end))
    places = defaultdict(list)
    for (user, place), intervals in own.items():
        merged = []
        for start, end in sorted(intervals):
            if merged and start < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            elif start < end:
                merged.append([start, end])
        places[place] += [(user, start, end) for start, end in merged]
    return dict(places)


def derive(stays, default_s=600, max_present=50):
    """The sorted encounters among (user, place, start, end or None), in whole seconds.

    Each overlap of two users' stays is one, unless the later to arrive finds more than
    `max_present` others there. People who arrive in the same second find each other.
    """
    found = []
    for here in merged_stays(stays, default_s).values():
        for (a, a_start, a_end), (b, b_start, b_end) in combinations(here, 2):
            start, end = max(a_start, b_start), min(a_end, b_end)
            if start < end:
                others = sum(came <= start < left for _, came, left in here) - 1
                if others <= max_present:
                    found.append(Encounter(*sorted((a, b), key=str), start, end))
    return sorted(found)
