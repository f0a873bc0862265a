"""Small contact networks for the tests, and communities as the twins write them."""

from datetime import date

import numpy as np

from support import DAY, HOUR, MONDAY, WEEK
from twins.encounters import Encounter

FIRST = date(2024, 1, 1)


def periodic_network(seed, people=6, days=22):
    """Pairs who meet at their own period, miss some days, add others, and may run past midnight."""
    rng = np.random.default_rng(seed)
    found = [Encounter("0", "1", MONDAY, MONDAY)]
    for _ in range(9):
        a, b = sorted(map(str, rng.choice(people, 2, replace=False) * 7))
        period = rng.choice([1, 1, 2, 3, 4, 6])
        for day in range(days):
            if rng.random() < (0.9 if day % period == 0 else 0.12):
                start = MONDAY + day * DAY + int(rng.integers(6)) * 4 * HOUR
                found.append(Encounter(a, b, start, start + int(rng.choice([0, 4, 9])) * HOUR))
    return found


def weekly_network(seed, people=6):
    """Pairs who meet near shared times of week, one of them around the week's end."""
    rng = np.random.default_rng(seed)
    found = [Encounter("x", "y", MONDAY + day * DAY, MONDAY + day * DAY) for day in (0, 27)]
    for _ in range(12):
        a, b = sorted(map(str, rng.choice(people, 2, replace=False)))
        usual = rng.choice([600, 2 * DAY, 4 * DAY]) + rng.integers(-2, 3) * 600
        for week in range(4):
            start = (
                MONDAY
                + week * WEEK
                + int(
                    usual
                    + rng.choice([0, 0, 0, 300, -900, 3900], p=[0.3, 0.3, 0.2, 0.1, 0.07, 0.03])
                )
                % WEEK
            )
            found += [
                Encounter(a, b, start + 400 * row, start + 400 * row + 60)
                for row in range(rng.integers(1, 3))
            ]
    return found


def edges_of(row):
    return frozenset((edge["user_a"], edge["user_b"]) for edge in row["edges"])


def as_pec(row):
    first = ((row["first_day"] - FIRST).days * 24 + row["first_hour"]) // row["snapshot_hours"]
    return edges_of(row), first, row["period"], row["support"]
