"""A motif's topology: its edges, with the activities replaced by the letters A to D.

A break is an edge that does not start where the previous edge ended. A topology with no break is
sequential.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from habitus.native.motifs.candidates import (
    ACTIVITY_BITS,
    MAX_ACTIVITIES,
    MAX_NODES,
    TOPOLOGY_SHIFT,
)
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import as_lists, bounds_from

NODES = "ABCD"
# The shortest day that can hold a motif of each group.
GROUP_LENGTHS = {
    "line": 2,
    "sequential_2": 3,
    "sequential_high": 4,
    "non_sequential_2": 4,
    "non_sequential_high": 5,
}
_NAMES = {
    "AB": "Line",
    "AB,BA": "Ring",
    "AB,BC": "Chain",
    "AB,BA,AB": "Triple_line",
    "AB,BA,AB,BA": "Four_times_line",
    "AB,BA,AC": "Star_pre",
    "AB,BC,CB": "Star_pos",
    "AB,BC,CA": "Triad",
    "AB,BC,CD": "Triple_chain",
    "AB,AB": "Ring_n",
    "AB,AC": "Chain_n",
    "AB,CA": "Chain_n",
    "AB,CB": "Chain_n",
    "AB,BA,BA": "Triple_line_n",
    "AB,AB,BA": "Triple_line_n",
}


@dataclass(frozen=True)
class Topology:
    """Edges between nodes that are numbered in order of first appearance."""

    edges: tuple[tuple[int, int], ...]

    @property
    def text(self) -> str:
        return ",".join(NODES[source] + NODES[target] for source, target in self.edges)

    @property
    def name(self) -> str | None:
        return _NAMES.get(self.text)

    @property
    def nodes(self) -> int:
        return 1 + max(map(max, self.edges))

    @property
    def breaks(self) -> int:
        return sum(before[1] != after[0] for before, after in pairwise(self.edges))

    @property
    def min_length(self) -> int:
        """The fewest activities in a day that can hold this topology."""
        return len(self.edges) + self.breaks + 1

    @property
    def simple(self) -> bool:
        """Whether it is sequential with one or two edges, and so needs more days to be a motif."""
        return self.group in ("line", "sequential_2")

    @property
    def group(self) -> str:
        if len(self.edges) == 1:
            return "line"
        size = "2" if len(self.edges) == 2 else "high"
        return f"non_sequential_{size}" if self.breaks else f"sequential_{size}"

    def spell(self, activities: list[str]) -> str:
        """The motif in words, with an ellipsis at each break."""
        text, at = activities[0], 0
        for source, target in self.edges:
            text += "" if source == at else f" … {activities[source]}"
            text += f" → {activities[target]}"
            at = target
        return text


@cache
def topology_of(code: int) -> Topology:
    """The topology of `candidate >> TOPOLOGY_SHIFT`: each hexadecimal digit is an edge."""
    return Topology(tuple(divmod(int(digit, 16), MAX_NODES) for digit in f"{code:x}"))


def node_activities(candidates: Ints) -> Ints:
    """The activity code at each node: (candidate, node). Unused nodes hold 0."""
    codes: Ints = (candidates[:, None] >> ACTIVITY_BITS * np.arange(MAX_NODES)) % MAX_ACTIVITIES
    return codes


def describe(candidates: Ints, activities: list[str]) -> dict[str, pa.Array]:
    """For each candidate, the columns `topology`, `name`, `sequential` and `activities`."""
    codes, shape = np.unique(candidates >> TOPOLOGY_SHIFT, return_inverse=True)
    shapes = [topology_of(int(code)) for code in codes]
    nodes = np.array([each.nodes for each in shapes], np.int32)[shape]
    used = node_activities(candidates)[np.arange(MAX_NODES) < nodes[:, None]]
    return {
        "topology": pa.array([each.text for each in shapes], pa.string()).take(shape),
        "name": pa.array([each.name for each in shapes], pa.string()).take(shape),
        "sequential": pa.array([not each.breaks for each in shapes], pa.bool_()).take(shape),
        "activities": as_lists(pa.array(activities, pa.string()).take(used), bounds_from(nodes)),
    }
