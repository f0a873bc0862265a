"""Random histories of a lake, against a model of it. HABITUS_HISTORIES=FIRST:LAST picks seeds."""

import os
import random
from collections import Counter
from contextlib import suppress
from copy import deepcopy

import pytest

from habitus import HabitusError
from mishaps import age, at_moment, dying, optimize_and_vacuum
from support import files_that_hold, stored_tables
from twins import lake as twin

SEEDS = range(*map(int, os.environ.get("HABITUS_HISTORIES", "0:4").split(":")))
STEPS = 10
USERS = [f"person-{letter}" for letter in "abcde"]


class History:
    """Each command is a function of the real lake and one of the model, with equal results."""

    def __init__(self, seed, lake, folder):
        self.rng, self.lake, self.folder = random.Random(seed), lake, folder
        self.model, self.files = twin.Lake(), []

    def row(self):
        pick = self.rng.choice
        key = pick(USERS), self.rng.randint(1, 6), pick("pq")
        return twin.Row(*key, pick([None, 30, 60]), pick([None, "Bar", "Gym"]))

    def ingest(self, rows=None, swap=None):
        if rows is None:
            rows = [self.row() for _ in range(self.rng.choice([2, 5, 20]))]
            rows += [self.row()._replace(day=None)] * (len(rows) == 20)
        self.files.append(rows)
        path = self.folder / f"{len(self.files)}.csv"
        lines = [
            f"{row.user},{f'2012-04-{row.day:02} 12:00' if row.day else 'soon'},{row.place},"
            f"{row.minutes * 60 if row.minutes else ''},{row.activity or ''}"
            for row in rows
        ]
        path.write_text("\n".join(["user,time,location,duration,activity", *lines]))
        span = dict(
            zip(("since", "until"), (f"2012-04-{day:02}" for day in swap or ()), strict=False)
        )

        def really():
            with suppress(HabitusError):
                counts = self.lake.ingest(
                    "visits", path, timezone="Asia/Tokyo", replace=bool(swap), **span
                ).row_counts
                return +Counter(counts | {"read": 0})

        return really, lambda model: model.ingest(rows, swap)

    def ingest_again(self):
        return self.ingest(self.rng.choice(self.files))

    def correct(self):
        stored = list(self.model.visits.values()) or [self.row()]
        wrong = self.rng.sample(stored, min(len(stored), 2))
        return self.ingest([twin.Row(*row.key, *self.row()[3:]) for row in wrong])

    def replace(self):
        return self.ingest(swap=sorted(self.rng.choices(range(1, 7), k=2)))

    def run(self):
        return lambda: self.lake.run("trajectories")["trajectories"].unchanged, twin.Lake.run

    def forget(self, lift=False):
        user = self.rng.choice(sorted(self.model.forgotten) * 3 * lift + USERS)

        def really():
            with suppress(HabitusError):
                return bool(self.lake.forget(user, lift=lift))
            return False

        return really, lambda model: model.lift(user) if lift else model.forget(user)

    def lift(self):
        return self.forget(lift=True)

    def vacuum(self):
        keep_hours = self.rng.choice([0, 24])
        return lambda: bool(self.lake.vacuum(keep_hours)), lambda model: True

    def outside(self):
        """What happens to the folder while no habitus runs."""
        if self.rng.random() < 0.25:
            age(self.lake.root, self.rng.choice([8, 40]))
        if self.rng.random() < 0.25:
            optimize_and_vacuum(self.lake.root, self.rng.choice([0, 168]))

    def step(self, command, *, may_die):
        really, modelled = command()
        after, runs = deepcopy(self.model), self.lake.table("runs").count() if may_die else 0
        expected = modelled(after)
        moment = self.rng.randrange(16) if may_die and self.rng.random() < 0.4 else -1
        with dying(at_moment(moment)) as death:
            assert really() == expected
        self.outside()
        # The command has happened if and only if `runs` says so.
        if not death or self.lake.table("runs").count() > runs:
            self.model = after
        self.compare()

    def compare(self):
        self.lake.table("runs")
        stored = stored_tables(self.lake.root)
        visits = [
            twin.Row(
                row["user_id"],
                row["time"].day,
                row["location_id"],
                row["end_time"] and (row["end_time"] - row["time"]).seconds // 60,
                row["activity"],
            )
            for row in stored["visits"]
        ]
        assert Counter(visits) == Counter(self.model.visits.values())
        packed = {row["user_id"]: row["visits"] for row in stored.get("trajectories", [])}
        assert packed == (self.model.packed or {})
        if self.model.forgotten:
            assert files_that_hold(self.lake.root, *self.model.forgotten) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_lake_agrees_with_the_model_after_each_step(lake, tmp_path, seed):
    history = History(seed, lake, tmp_path)
    history.step(history.ingest, may_die=False)
    commands = [
        "ingest",
        "correct",
        "replace",
        "forget",
        "lift",
        "vacuum",
        *["ingest_again", "run"] * 2,
    ]
    for _ in range(STEPS - 1):
        history.step(getattr(history, history.rng.choice(commands)), may_die=True)
