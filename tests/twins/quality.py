"""Outages and flags, straight from their definitions."""

from collections import Counter
from itertools import pairwise
from statistics import median

from twins.stays import distance_m
from twins.visits import by_user


def day_of(visit):
    return (visit.time + visit.offset) // 86_400


def outages(visits):
    rows = Counter(map(day_of, visits))
    days = range(min(rows), max(rows) + 1)

    def usual(day):
        around = [rows[d] for d in range(day - 28, day + 29, 7) if d != day and d in days]
        return median(around or [0])

    return {day for day in days if rows[day] < usual(day) / 10}


def flags(visits):
    """Each user's flags. All the visits to a place have the same coordinates."""
    users = by_user(visits)
    pace = {user: len(own) / len(set(map(day_of, own))) for user, own in users.items()}
    days = list(map(day_of, visits))
    found = {}
    for user, own in users.items():
        moves = [(a, b) for a, b in pairwise(own) if a.location != b.location]
        fast = 0
        for a, b in moves:
            metres, hours = (
                distance_m((a.lat, a.lon), (b.lat, b.lon)),
                (b.time - (a.end or a.time)) / 3600,
            )
            fast += metres > 1000 and metres / 1000 > 1000 * hours
        own_days = list(map(day_of, own))
        tests = {
            "short_stay": max(own_days) - min(own_days) < 14 and max(days) - min(days) >= 55,
            "bursts": sum(b.time - a.time <= 60 for a, b in moves) > len(own) / 2,
            "impossible_speed": fast >= 3 and fast > 0.05 * len(moves),
            "too_active": pace[user] >= 50 and pace[user] > 10 * median(pace.values()),
        }
        found[user] = [name for name, is_true in tests.items() if is_true]
    return found
