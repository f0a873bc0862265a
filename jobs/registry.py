"""Which jobs there are, and which tables each reads and writes.

The CLI, `run` and the reference docs follow this list. It imports neither Spark nor numba.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from habitus.conf.defaults import Settings
from habitus.jobs.encounters.tables import ENCOUNTER_TABLES
from habitus.jobs.motifs.tables import MOTIF_TABLES
from habitus.jobs.predictability.tables import PREDICTABILITY_TABLES
from habitus.jobs.profiles.tables import PROFILE_TABLES
from habitus.jobs.regularity.tables import REGULARITY_TABLES
from habitus.jobs.trajectories.tables import HOURS, SET_ASIDE, TRAJECTORIES
from habitus.jobs.usage.tables import USAGE_TABLES
from habitus.schema import Table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from habitus.jobs.job import Context, Frames


@dataclass(frozen=True)
class Job:
    """An analysis. Its code is the package `habitus.jobs.<name>`, and its settings `<name>.*`."""

    name: str
    purpose: str
    reads: tuple[str, ...]
    writes: tuple[Table, ...]
    # Other jobs whose settings it follows too.
    borrows: tuple[str, ...] = ()
    # A switch among its settings, and what it reads instead when that is on.
    switch: tuple[str, tuple[str, ...]] | None = None
    # Tables that it also reads, where the lake can give them.
    optional: tuple[str, ...] = ()
    # A setting that may name a lake, and the tables that it then gets from there as `saved_<name>`.
    imports: tuple[str, tuple[str, ...]] | None = None

    def needs(self, settings: Settings) -> tuple[str, ...]:
        """The tables that it reads under these settings."""
        if self.switch and getattr(getattr(settings, self.name), self.switch[0]):
            return self.switch[1]
        return self.reads

    def run(self, inputs: "Frames", context: "Context") -> dict[str, "DataFrame"]:
        """The job's tables, each with exactly its declared columns."""
        from habitus.jobs.frames import conform

        frames = import_module(f"habitus.jobs.{self.name}.job").run(inputs, context)
        return {table.name: conform(frames[table.name], table) for table in self.writes}

    def summarize(self, tables: "Frames") -> list[str]:
        """What the tables show, in a few sentences."""
        return list(import_module(f"habitus.jobs.{self.name}.summary").summarize(tables))


# In the order in which they run: a job comes after those whose tables it reads.
JOBS = {
    job.name: job
    for job in (
        Job(
            "trajectories",
            "Pack each user's visits into one row. Jobs that need it run it themselves.",
            ("visits",),
            (TRAJECTORIES, HOURS, SET_ASIDE),
        ),
        Job(
            "motifs",
            "Find the patterns of activities that recur within a day.",
            ("trajectories",),
            MOTIF_TABLES,
        ),
        Job(
            "predictability",
            "Measure how predictable each user's next place is, and when.",
            ("trajectories",),
            PREDICTABILITY_TABLES,
        ),
        Job(
            "regularity",
            "Score how alike the weeks of each user's visits to each place are.",
            ("trajectories",),
            REGULARITY_TABLES,
        ),
        Job(
            "encounters",
            "Find the groups who meet periodically or regularly, and how fast news spreads in "
            "them.",
            ("encounters",),
            ENCOUNTER_TABLES,
            borrows=("regularity",),
            switch=("from_visits", ("trajectories",)),
        ),
        Job(
            "usage",
            "Group users by when, where and what they use online.",
            ("usage",),
            USAGE_TABLES,
            optional=("trajectories",),
        ),
        Job(
            "profiles",
            "Tell commuters, travellers and the rest apart by their location graphs.",
            ("trajectories",),
            PROFILE_TABLES,
            imports=("groups_from", ("profile_model", "profiles", "profile_moves")),
        ),
    )
}

WRITER_OF = {table.name: job for job in JOBS.values() for table in job.writes}
