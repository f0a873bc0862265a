"""The decentralised detection protocol: one simulation for PECs and for RECs.

A community is three sets held as bits of Python integers. Its times are snapshots for a PEC, and
stretches of the week for a REC, so that a join is an AND of times and an OR of graphs for both.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from habitus.model.errors import HabitusError


class Community(NamedTuple):
    edges: int
    nodes: int
    times: int

    def subsumes(self, other: Community) -> bool:
        return not (other.edges & ~self.edges or other.times & ~self.times)


class Learnt(NamedTuple):
    """When a node came to hold a community. Replay 0 is its own mining."""

    replay: int
    time_us: int


def bits(positions: Iterable[int]) -> int:
    return sum(1 << position for position in set(positions))


def positions(bits: int) -> list[int]:
    return [position for position, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


@dataclass
class Budget:
    """How many more comparisons and meetings all the simulations of a job may make."""

    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise HabitusError(
                "The protocol's simulation outgrew encounters.max_protocol_steps; raise "
                "encounters.min_support, narrow the dates, or raise that limit."
            )


@dataclass
class Simulation:
    """The communities that each node knows, as they spread through meetings.

    `is_valid` says whether a set of times still makes a community.
    """

    is_valid: Callable[[int], bool]
    budget: Budget
    knowledge: dict[int, dict[Community, Learnt]] = field(default_factory=dict)

    def learn(self, node: int, community: Community, now: Learnt) -> bool:
        """Keep a community unless a known one subsumes it, and forget those that it subsumes."""
        known = self.knowledge.setdefault(node, {})
        if community in known:
            return False
        self.budget.spend(len(known))
        if any(other.subsumes(community) for other in known):
            return False
        for other in [other for other in known if community.subsumes(other)]:
            del known[other]
        known[community] = now
        return True

    def _absorb(self, node: int, offered: list[Community], now: Learnt) -> bool:
        """Join what a node knows with what it is offered, until nothing new comes of it."""
        known = self.knowledge.setdefault(node, {})
        offered = [each for each in offered if each not in known]
        old = set(known)
        for each in offered:
            if each.nodes >> node & 1:
                self.learn(node, each, now)
        pending = list(known)
        while offered and pending:
            own = pending.pop()
            # What the node knew before has been joined with itself already.
            others = offered if own in old else [*offered, *known]
            self.budget.spend(len(others))
            for other in others if own in known else ():
                times = own.times & other.times
                if own.nodes & other.nodes and other.edges & ~own.edges and self.is_valid(times):
                    joined = Community(own.edges | other.edges, own.nodes | other.nodes, times)
                    if self.learn(node, joined, now):
                        pending.append(joined)
        return known.keys() != old

    def replay(self, meetings: Sequence[tuple[int, int, int]]) -> None:
        """Play the meetings (time, node, node) in order, again and again until nothing changes."""
        changes, clock = dict[int, int](), count(1)
        heard = dict[tuple[int, int], tuple[int, int]]()
        for replay in count(1):
            before = dict(changes)
            self.budget.spend(len(meetings))
            for time_us, a, b in meetings:
                state = changes.get(a, 0), changes.get(b, 0)
                if heard.get((a, b)) == state:
                    continue
                heard[a, b] = state
                offers = [list(self.knowledge.get(node, ())) for node in (b, a)]
                for node, offered in zip((a, b), offers, strict=True):
                    if self._absorb(node, offered, Learnt(replay, time_us)):
                        changes[node] = next(clock)
            if changes == before:
                return

    def settled(self, node: int) -> dict[Community, Learnt]:
        """A node's RECs, without each one whose larger RECs together cover its times."""
        known = self.knowledge.get(node, {})
        self.budget.spend(len(known) ** 2)

        def is_covered(community: Community) -> bool:
            left = community.times
            for other in known:
                if other.edges != community.edges and not community.edges & ~other.edges:
                    left &= ~other.times
            return not left

        return {community: when for community, when in known.items() if not is_covered(community)}
