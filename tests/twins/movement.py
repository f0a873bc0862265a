"""Trips, homes, workplaces, measures and day shapes of one user's ordered visits."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise, permutations

from twins.predictability import radius_of_gyration_m
from twins.stays import centroid, distance_m

HOUR, DAY = 3600, 86_400


def leaves(visit):
    return visit.time if visit.end is None else visit.end


def trips(visits):
    """[(first visit, second visit)], where no two taps share an instant."""

    def is_trip(a, b):
        if a.direction or b.direction:
            return (a.direction, b.direction) == ("entry", "exit") and b.time - a.time <= 4 * HOUR
        return a.location != b.location and b.time - leaves(a) <= 12 * HOUR

    return [(a, b) for a, b in pairwise(visits) if is_trip(a, b)]


def is_weekday(day):
    return (day + 3) % 7 < 5


def leader(days, visits):
    """From {place: number of days}."""
    counts = Counter(visit.location for visit in visits)
    best = max(counts, key=lambda place: (days.get(place, 0), counts[place]))
    return best if days.get(best, 0) >= 3 else None


def most_days(visits, start_hour, end_hour, allowed, counts_day, seen_first):
    def count(ends):
        days = defaultdict(set)
        for visit, end in zip(visits, ends, strict=True):
            arrives, goes = visit.time + visit.offset, end + visit.offset
            for day in range(arrives // DAY - 1, goes // DAY + 1):
                meets = (
                    arrives < day * DAY + end_hour * HOUR and goes >= day * DAY + start_hour * HOUR
                )
                if meets and visit.location in allowed and counts_day(day):
                    days[visit.location].add(day)
        return leader({place: len(each) for place, each in days.items()}, visits)

    until_next = [
        b.time if leaves(a) == a.time and b.time - a.time <= 16 * HOUR else leaves(a)
        for a, b in pairwise(visits)
    ]
    return (seen_first and count(map(leaves, visits))) or count([*until_next, leaves(visits[-1])])


def home_and_work(visits):
    places = {visit.location for visit in visits}
    if any(visit.direction for visit in visits):
        return of_a_card(visits)
    residences = {visit.location for visit in visits if visit.activity == "Residence"}
    possible = residences if any(visit.activity for visit in visits) else places
    home = most_days(visits, 22, 30, possible, lambda day: True, True)
    return home, most_days(visits, 10, 16, places - residences - {home}, is_weekday, False)


def of_a_card(taps):
    def day_of(tap):
        return (tap.time + tap.offset - 3 * HOUR) // DAY

    entries, commutes = {}, {}
    for tap in taps:
        if tap.direction == "entry":
            entries.setdefault(day_of(tap), tap.location)
    home = leader(Counter(entries.values()), taps)
    for a, b in trips(taps):
        if a.location == home and is_weekday(day_of(a)):
            commutes.setdefault(day_of(a), b.location)
    return home, leader(Counter(place for place in commutes.values() if place != home), taps)


def measures(visits):
    """The sum and the longest of the jumps, the 2-radius, and the farthest visit from home."""
    located = [visit for visit in visits if visit.lat is not None]
    jumps = [distance_m((a.lat, a.lon), (b.lat, b.lon)) for a, b in pairwise(located)]
    counts = Counter(visit.location for visit in visits)
    position = {
        place: centroid(*zip(*own, strict=True))
        for place in counts
        if (own := [(visit.lat, visit.lon) for visit in located if visit.location == place])
    }
    top = [place for place, _ in counts.most_common() if place in position][:2]
    weighted = [position[place] for place in top for _ in range(counts[place])]
    home = position.get(home_and_work(visits)[0])
    return (
        sum(jumps),
        max(jumps, default=0),
        radius_of_gyration_m(*zip(*weighted, strict=True)),
        home and max(distance_m(home, (visit.lat, visit.lon)) for visit in located),
    )


def canonical(edges):
    """The least sorted list of edges under any numbering of the nodes."""
    nodes = list({node for edge in edges for node in edge})
    numberings = (dict(zip(nodes, order, strict=True)) for order in permutations(range(len(nodes))))
    return min(tuple(sorted((new[a], new[b]) for a, b in edges)) for new in numberings)


def day_shapes(visits):
    """A canonical graph for each day, or "large"."""
    found, before = [], None
    for day, own in groupby(visits, lambda visit: (visit.time + visit.offset - 5 * HOUR) // DAY):
        own = list(own)
        is_still_there = before and leaves(before) + before.offset - 5 * HOUR >= day * DAY
        places = [visit.location for visit in [before] * bool(is_still_there) + own]
        edges = {(a, b) for a, b in pairwise(places) if a != b}
        found.append("large" if len(set(places)) > 6 else canonical(edges))
        before = own[-1]
    return found
