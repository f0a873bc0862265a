"""Contacts for a batch of synthetic people: planted groups among random meetings.

People are numbered in sets of five, and some of those sets are groups. A group meets every 1, 2, 3
or 7 days at its own hour. Either all its pairs meet, or each member meets only the next in a chain.
Everyone also meets others at random.
"""

import numpy as np
import pyarrow as pa

from habitus.native.shared.chance import uniforms
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import user_keys
from habitus.udfs.synth.visits import Population, numbered, when

ENCOUNTERS = "user_a string, user_b string, time timestamp, offset int, duration int"
GROUP_SIZE = 5
PERIODS = np.array([1, 2, 3, 7, 7, 7])
_GROUP_SHARE, _CHAIN_SHARE = 0.6, 0.4
_CHANCE_MEETINGS_A_DAY = 3
_NEIGHBOURS = 400
_DAY_S = 86_400


def _draws(prefix: str, numbers: Ints, count: int, seed: int) -> Floats:
    return uniforms(user_keys(numbered(prefix, numbers, 1), seed), count)


def planted(people: Ints, population: Population) -> dict[str, Ints]:
    """The pairs (a, b) of the planted groups, for each a in `people` and b > a.

    A pair meets on the days with day % `period` == `phase`, from `second` seconds after midnight.
    """
    a, step = np.repeat(people, GROUP_SIZE - 1), np.tile(np.arange(1, GROUP_SIZE), len(people))
    is_group, is_chain, period, phase, hour = _draws("group", a // GROUP_SIZE, 5, population.seed).T
    linked = (a % GROUP_SIZE + step < GROUP_SIZE) & (a + step < population.users)
    linked &= (is_group < _GROUP_SHARE) & ((is_chain > _CHAIN_SHARE) | (step == 1))
    days = PERIODS[(period * len(PERIODS)).astype(int)]
    edges = {
        "a": a,
        "b": a + step,
        "period": days,
        "phase": phase * days,
        "second": (8 + 12 * hour) * 3600,
    }
    return {name: values[linked].astype(np.int64) for name, values in edges.items()}


def _group_meetings(people: Ints, population: Population) -> list[Ints]:
    """The columns a, b, start (from the first midnight) and duration, with times in seconds."""
    edges = planted(people, population)
    edge, day = np.nonzero(
        np.arange(population.days) % edges["period"][:, None] == edges["phase"][:, None]
    )
    late = _draws(
        "late", edges["a"] * GROUP_SIZE + edges["b"] % GROUP_SIZE, population.days, population.seed
    )[edge, day]
    second = day * _DAY_S + edges["second"][edge] + (late * 600).astype(int)
    return [edges["a"][edge], edges["b"][edge], second, (3000 - late * 600).astype(int)]


def _chance_meetings(people: Ints, population: Population) -> list[Ints]:
    """Random meetings, in the same columns as those of `_group_meetings`."""
    count = _CHANCE_MEETINGS_A_DAY * population.days
    whom, day, hour = _draws("chance", people, 3 * count, population.seed).reshape(-1, 3).T
    a = np.repeat(people, count)
    b = (a + 1 + (whom * min(_NEIGHBOURS, population.users - 1)).astype(int)) % population.users
    second = (day * population.days).astype(int) * _DAY_S + ((7 + 15 * hour) * 3600).astype(int)
    return [a, b, second, 20 + second % 280]


def encounters(people: pa.RecordBatch, population: Population) -> pa.RecordBatch:
    numbers = people["id"].to_numpy()
    both = zip(
        _group_meetings(numbers, population), _chance_meetings(numbers, population), strict=True
    )
    a, b, second, duration = map(np.concatenate, both)
    columns = [numbered("u", a, 7), numbered("u", b, 7), *when(second), duration.astype(np.int32)]
    return pa.record_batch(columns, ["user_a", "user_b", "time", "offset", "duration"]).filter(
        a != b
    )
