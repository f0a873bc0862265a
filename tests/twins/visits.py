"""A visit, its local clock, and the order of a user's visits."""

from collections import defaultdict, namedtuple
from datetime import datetime, timedelta

# `time` and `end` are UTC epoch seconds; `offset` is the local clock's lead on UTC, in seconds.
Visit = namedtuple(
    "Visit", "user time offset location activity lat lon end direction", defaults=(None,) * 5
)


def local_time(visit):
    """What the local clock showed at the visit, as a naive datetime."""
    return datetime(1970, 1, 1) + timedelta(seconds=float(visit.time + visit.offset))


def by_user(visits):
    """{user: visits ordered by instant, then by location id as text}."""
    users = defaultdict(list)
    for visit in sorted(visits, key=lambda visit: (visit.time, str(visit.location))):
        users[visit.user].append(visit)
    return dict(users)
