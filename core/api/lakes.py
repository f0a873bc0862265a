"""A lake from Python: what the commands do, as methods."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from habitus.api.options import Day, span_between
from habitus.errors import unknown
from habitus.ingest.load import ingest
from habitus.ingest.options import make_options, swapped_span
from habitus.jobs.registry import JOBS
from habitus.lake.runs import Run
from habitus.lake.store import Lake
from habitus.runner import Runner
from habitus.settings import make_settings
from habitus.spark import session

PathLike = str | os.PathLike[str]


class OpenLake:
    """Each call sees the runs that had finished when it began."""

    def __init__(self, root: PathLike, spark: SparkSession) -> None:
        self.root, self.spark = root, spark

    def ingest(
        self,
        kind: str,
        source: PathLike | Sequence[PathLike] | DataFrame,
        *,
        replace: bool = False,
        since: Day = None,
        until: Day = None,
        **options: Any,
    ) -> Run:
        """Add paths or a DataFrame. Options are the command's, as in `map={"user": "card"}`."""
        swap = swapped_span(replace, span_between(since, until))
        plain = {
            key: os.fspath(value) if isinstance(value, os.PathLike) else value
            for key, value in options.items()
        }
        checked = make_options(kind, **plain)
        if isinstance(source, str | os.PathLike):
            source = [source]
        rows = source if isinstance(source, DataFrame) else [os.fspath(path) for path in source]
        return ingest(self._now(), kind, rows, checked, swap)

    def run(
        self,
        *jobs: str,
        settings: Mapping[str, Any] | None = None,
        since: Day = None,
        until: Day = None,
    ) -> dict[str, Run]:
        """Run the named jobs, or all whose input exists. Settings go by their full names."""
        for job in jobs:
            if job not in JOBS:
                raise unknown("job", job, JOBS)
        with Runner(
            self._now(), make_settings(settings or {}), span_between(since, until)
        ) as runner:
            return {
                job.name: runner.run(job).run
                for job in [JOBS[job] for job in jobs] or runner.runnable()
            }

    def table(self, name: str) -> DataFrame:
        """A table, at its version in force."""
        return self._now().read(name)

    def _now(self) -> Lake:
        return Lake(self.spark, self.root)


def open_lake(root: PathLike, spark: SparkSession | None = None) -> OpenLake:
    """The lake at a folder or URI, which need not exist yet."""
    return OpenLake(root, spark or session([root]))
