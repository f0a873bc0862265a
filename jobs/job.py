"""What a job is given and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from habitus.conf.defaults import Settings

Frames = Mapping[str, DataFrame]


@dataclass(frozen=True)
class Context:
    """The settings and the lake's memory; and what the job has to say, remember and let go."""

    settings: Settings = field(default_factory=Settings)
    memory: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Notes that may name a user or their file: printed, and never stored.
    private_notes: list[str] = field(default_factory=list)
    remembered: dict[str, str] = field(default_factory=dict)
    cached: list[DataFrame] = field(default_factory=list)

    def cache(self, frame: DataFrame) -> DataFrame:
        """Compute `frame` once, and keep it until `release`."""
        self.cached.append(frame.persist())
        return frame

    def release(self) -> None:
        while self.cached:
            self.cached.pop().unpersist()
