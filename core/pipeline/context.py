"""The state of one run: its settings, what earlier runs saved, its messages, and what it caches."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.choice import engine_of
from habitus.engine.columns import hash_of
from habitus.engine.parts import PART, Parts
from habitus.engine.sizing import task_count
from habitus.model.findings import Evidence, Verdict
from habitus.model.row_kinds import REMEMBERED_KIND
from habitus.model.settings import Settings
from habitus.model.wording import counted

Frames = Mapping[str, DataFrame]


class Earlier(NamedTuple):
    """A job's first table as its last run left it, so that the job can extend it.

    Every row that the input has gained since is at or after `from_us`, in microseconds since 1970.
    """

    table: DataFrame
    from_us: int


@dataclass(frozen=True)
class Context:
    settings: Settings = field(default_factory=Settings)
    # The choices that earlier runs saved, and those that this one saves for later ones.
    memory: Mapping[str, str] = field(default_factory=dict)
    remembered: dict[str, str] = field(default_factory=dict)
    # Messages for the user. Private ones may be about one person: they are printed, never stored.
    notes: list[str] = field(default_factory=list)
    private_notes: list[str] = field(default_factory=list)
    # The outcome of each test of chance that the data allowed, by the name of its finding.
    evidence: dict[str, Evidence] = field(default_factory=dict)
    # Other numbers that a finding quotes, and that no table holds.
    figures: dict[str, float] = field(default_factory=dict)
    # Tables of an earlier result that the job builds on, and whether another lake holds them.
    saved: Frames = field(default_factory=dict)
    saved_elsewhere: bool = False
    earlier: Earlier | None = None
    # The cached DataFrames and scratch files that `release` frees.
    held: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    def row_kind(self) -> str:
        """What a row of `visits` is: one of `visits`, `scans` and `fixes`."""
        return self.memory.get(REMEMBERED_KIND, "visits")

    def is_above_chance(self, finding: str) -> bool:
        return finding in self.evidence and self.evidence[finding].verdict == Verdict.ABOVE_CHANCE

    def cache(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed once. Their order and partitioning may change."""
        return engine_of(frame.sparkSession).cache(frame, self.held)

    def by_key(self, frame: DataFrame, *keys: str, reused: bool = False) -> Parts:
        """The rows in parts that fit in memory, with all the rows of a key in one part."""
        number = F.pmod(hash_of(*keys), F.lit(task_count(frame.sparkSession)))
        return self.by_number(frame, number, reused=reused)

    def by_number(self, frame: DataFrame, number: Column, *, reused: bool = False) -> Parts:
        """The rows in parts, where `number` is each row's part, from 0 up to `task_count`.

        Give `reused` if the parts will be read twice.
        """
        spark, numbered = frame.sparkSession, frame.withColumn(PART, number)
        return engine_of(spark).in_parts(numbered, task_count(spark), self.held if reused else None)

    def components(self, edges: DataFrame) -> DataFrame:
        """The connected components of a graph, as columns `id` and `component`.

        `edges` has columns `src` and `dst`, and every node must occur in `src`.
        """
        return engine_of(edges.sparkSession).components(edges, self.held)

    def left_out(self, users: int, reason: str) -> None:
        """Add the note "Left out 3 users <reason>.", unless `users` is 0."""
        if users:
            self.notes.append(f"Left out {counted(users, 'user')} {reason}.")

    def release(self) -> None:
        """Let go of what was cached. DataFrames that were made from it stay usable."""
        self.held.close()
