"""Visits with no structure, and with one kind of structure planted."""

import numpy as np
import pandas as pd

from benchmarks.calibration import nuisance

_PEOPLE, _PLACES, _OWN_PLACES, _ACTIVITIES = 200, 400, 24, 6


class World:
    """People who draw each visit afresh from their own places. `rank` 0 is their favourite."""

    def __init__(self, seed: int, visits_a_day: float = 3, draw: int = 0) -> None:
        """Worlds of one seed have the same places and people, and each `draw` its own visits."""
        town, self.rng = np.random.default_rng(seed), np.random.default_rng([seed, draw])
        self.activity = town.integers(_ACTIVITIES, size=_PLACES)
        self.lat, self.lon = 48 + 0.3 * town.random(_PLACES), 11 + 0.4 * town.random(_PLACES)
        self.own = np.argsort(town.random((_PEOPLE, _PLACES)))[:, :_OWN_PLACES]
        self.calendar = nuisance.calendar(town, _PEOPLE)
        rates = visits_a_day * self.calendar.pace[:, None] * self.calendar.presence
        self.user, self.second = nuisance.events(self.rng, rates)
        self.rank = nuisance.ranks(self.rng, len(self.user), _OWN_PLACES)

    def some(self, share: float) -> np.ndarray:
        return self.rng.random(len(self.user)) < share

    def table(self, place: np.ndarray | None = None) -> pd.DataFrame:
        place = self.own[self.user, self.rank] if place is None else place
        return pd.DataFrame(
            {
                "user_id": self.user.astype(str),
                "time": nuisance.clock(self.second),
                "location_id": place.astype(str),
                "activity": self.activity[place].astype(str),
                "lat": self.lat[place],
                "lon": self.lon[place],
            }
        )


def own_places(seed: int) -> pd.DataFrame:
    """People differ in where they go, and nothing else tells where they go next."""
    return World(seed).table()


def own_places_often(seed: int) -> pd.DataFrame:
    """The same with enough visits for each person's own rhythm."""
    return World(seed, visits_a_day=8).table()


def shared_places(seed: int) -> pd.DataFrame:
    """Everyone draws from the same places in the same way."""
    world = World(seed)
    return world.table(nuisance.ranks(world.rng, len(world.user), _PLACES))


def errands(seed: int) -> pd.DataFrame:
    """On one day in four, a day begins 0 → 1 → 2 or 3 → 1 → 4, by the activities' numbers."""
    world = World(seed)
    world.activity = np.arange(_PLACES) % _ACTIVITIES
    place = world.own[world.user, world.rank]
    day = world.user * nuisance.DAYS + (world.second - 5 * 3600) // 86_400
    _, first, visits = np.unique(day, return_index=True, return_counts=True)
    for at in first[(visits >= 3) & (world.rng.random(len(first)) < 0.25)]:
        place[at : at + 3] = world.rng.choice([(0, 1, 2), (3, 1, 4)])
    return world.table(place)


def rounds(seed: int) -> pd.DataFrame:
    """One visit in three is to the place that follows the last one on the person's round."""
    world = World(seed)
    for at in np.flatnonzero(world.some(1 / 3)):
        world.rank[at] = (world.rank[at - 1] + 1) % 6
    return world.table()


def groups_by_coin(seed: int) -> pd.DataFrame:
    """People of four kinds, of whom a biased coin puts three in ten into the group b."""
    table = kinds_of_people(seed)
    is_b = np.random.default_rng([seed, 7]).random(_PEOPLE) < 0.3
    return table.assign(group=np.where(is_b[table["user_id"].astype(int)], "b", "a"))


def one_group_with_rounds(seed: int) -> pd.DataFrame:
    """Three in ten people are the group b, and keep to a round on every second visit."""
    world = World(seed)
    is_b = world.user % 10 < 3
    for at in np.flatnonzero(world.some(1 / 2) & is_b):
        world.rank[at] = (world.rank[at - 1] + 1) % 6
    return world.table().assign(group=np.where(is_b, "b", "a"))


def _home_in_the_evening(world: World, share: float) -> pd.DataFrame:
    hour = world.second // 3600 % 24
    world.rank[world.some(share) & ((hour >= 18) | (hour < 8))] = 0
    return world.table()


def evenings_at_home(seed: int) -> pd.DataFrame:
    """A fifth of the visits of the evening and the night are at home."""
    return _home_in_the_evening(World(seed), 0.2)


def evenings_at_home_often(seed: int) -> pd.DataFrame:
    """Most are, and there are enough visits for each person's own rhythm."""
    return _home_in_the_evening(World(seed, visits_a_day=8), 0.7)


def one_place_for_each_activity(seed: int) -> pd.DataFrame:
    """People use six places of each activity, and mostly the first of them."""
    world = World(seed)
    world.activity = np.arange(_PLACES) % _ACTIVITIES
    activity = world.rng.integers(_ACTIVITIES, size=len(world.user))
    choice = world.own[world.user, nuisance.ranks(world.rng, len(world.user), 6, slope=2)]
    return world.table(choice % (_PLACES // _ACTIVITIES) * _ACTIVITIES + activity)


def appointments(seed: int) -> pd.DataFrame:
    """People visit one further place at the same three times of each week."""
    world = World(seed)
    world.rank = np.minimum(world.rank, _OWN_PLACES - 2)
    for _ in range(3):
        user, second = nuisance.weekly(world.rng, world.calendar.presence)
        world.user, world.second = np.append(world.user, user), np.append(world.second, second)
        world.rank = np.append(world.rank, np.full(len(user), _OWN_PLACES - 1))
    return world.table()


def _kinds_of_people(seed: int, draw: int, changed: float) -> pd.DataFrame:
    """People range near or far, and over few places or many. Some have changed in both."""
    world = World(seed, draw=draw)
    kind = np.arange(_PEOPLE) % 4
    kind = np.where(np.arange(_PEOPLE) < changed * _PEOPLE, 3 - kind, kind)
    home = world.own[:, :1]
    by_distance = np.argsort(np.hypot(world.lat - world.lat[home], world.lon - world.lon[home]))
    world.own = np.where(kind[:, None] % 2, world.own, by_distance[:, :_OWN_PLACES])
    few = nuisance.ranks(world.rng, len(world.user), _OWN_PLACES, slope=1.8)
    world.rank = np.where(kind[world.user] < 2, few, world.rank)
    return world.table()


def kinds_of_people(seed: int) -> pd.DataFrame:
    return _kinds_of_people(seed, draw=0, changed=0)


def same_people_later(seed: int) -> pd.DataFrame:
    return _kinds_of_people(seed, draw=1, changed=0)


def changed_people_later(seed: int) -> pd.DataFrame:
    return _kinds_of_people(seed, draw=1, changed=0.5)
