"""Usage records for a batch of synthetic people, each in one of a few planted groups."""

import numpy as np
import pyarrow as pa

from habitus.native.shared.chance import uniforms
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import user_keys
from habitus.udfs.synth.visits import Population, as_batch, numbered, when

USAGE = (
    "user_id string, time timestamp, offset int, service string, scene string, count int, cohort "
    "string"
)
SERVICES = ("News", "Email", "Video", "Games", "Social", "Music", "Shopping", "Maps")
SCENES = ("Transport", "Office", "Home", "Campus", "Mall")
# Each group's usual hour, its two services and its scene.
_GROUPS = np.array([(8, 0, 5, 0), (12, 1, 7, 1), (21, 2, 3, 2), (16, 4, 5, 3), (18, 6, 4, 4)])
# The cumulative shares of the first four groups in each cohort. The fifth group has the rest.
_COHORTS = {"budget handsets": (0.15, 0.25, 0.6, 0.9), "premium handsets": (0.3, 0.6, 0.75, 0.8)}
_ROWS_A_DAY, _HABIT = 6, 0.85


def planted(ids: pa.Array, seed: int) -> tuple[pa.Array, Ints]:
    """Each person's cohort and group."""
    cohort, group = uniforms(user_keys(ids, seed + 1), 2).T
    cohort = (cohort * len(_COHORTS)).astype(int)
    shares = np.array(list(_COHORTS.values()))[cohort]
    return pa.array(list(_COHORTS)).take(cohort), (group[:, None] > shares).sum(axis=1)


def usage(people: pa.RecordBatch, population: Population) -> pa.RecordBatch:
    ids, rows = numbered("u", people["id"].to_numpy(), 7), _ROWS_A_DAY * population.days
    cohort, group = planted(ids, population.seed)
    habit, early, late, what, where, amount = (
        uniforms(user_keys(ids, population.seed), 6 * rows).reshape(-1, 6).T
    )
    person, day = np.divmod(np.arange(len(habit)), rows)
    usual_hour, first, second, usual_scene = _GROUPS[group[person]].T
    by_habit = habit < _HABIT
    hour = np.where(by_habit, usual_hour + 2 * (late - early), 6 + 18 * early)
    service = np.where(by_habit, np.where(what < 0.6, first, second), what * len(SERVICES)).astype(
        int
    )
    scene = np.where(by_habit, usual_scene, where * len(SCENES)).astype(int)
    columns = [
        ids.take(person),
        *when(day // _ROWS_A_DAY * 86_400 + (hour * 3600).astype(int)),
        pa.array(SERVICES).take(service),
        pa.array(SCENES).take(scene),
        (10 + 40 * amount).astype(np.int32),
        cohort.take(person),
    ]
    return as_batch(columns, USAGE)
