"""A lake from Python: what the commands do, as methods."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from habitus.api.kinds import kind_of
from habitus.api.options import Day, span_between
from habitus.engine.choice import choose
from habitus.ingest.load import ROWS_STATED, ingest
from habitus.ingest.options import make_options, swapped_span
from habitus.ingest.read.frames import is_table
from habitus.jobs.registry import JOBS
from habitus.lake import forget, listing, publish, slices, upkeep
from habitus.lake.lake import Lake
from habitus.lake.runs import KEEP_HOURS, Run
from habitus.model.display import findings_html, table_html
from habitus.model.errors import HabitusError
from habitus.model.inputs import VISITS
from habitus.model.paths import PathLike
from habitus.model.row_kinds import REMEMBERED_KIND, ROW_KIND
from habitus.model.selection import Selection, slice_name
from habitus.model.settings import MIN_PEOPLE, make_settings
from habitus.pipeline import views
from habitus.pipeline.runner import run_jobs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Runs(dict[str, Run]):
    """Each job's run by its name. A notebook shows their findings as one table."""

    def _repr_html_(self) -> str:
        findings = [finding for run in self.values() for finding in run.findings]
        return findings_html(
            findings, (f"{job}: {note}" for job, run in self.items() for note in run.notes)
        )


class OpenLake:
    """A lake that `open_lake` has opened. Each call sees the runs that ended before it began."""

    def __init__(self, root: PathLike, spark: SparkSession) -> None:
        self.root, self.spark = root, spark

    def ingest(
        self,
        kind: str,
        source: PathLike | Sequence[PathLike] | DataFrame | Any,
        *,
        replace: bool = False,
        since: Day = None,
        until: Day = None,
        **options: Any,
    ) -> Run:
        """Add paths, or a table of Spark, pandas, polars or Arrow.

        Options are the command's, as in `map={"user": "card"}` and `keep={"mode": "metro.*"}`.
        """
        swap = swapped_span(kind, replace, span_between(since, until))
        plain = {
            key: os.fspath(value) if isinstance(value, os.PathLike) else value
            for key, value in options.items()
        }
        if kind == VISITS.name and is_table(source):
            plain["rows"] = kind_of(source, plain.get("rows"))
        checked = make_options(kind, **plain)
        if is_table(source):
            return ingest(self._now(), kind, source, checked, swap)
        given: Any = [source] if isinstance(source, str | os.PathLike) else source
        try:
            paths = [os.fspath(path) for path in given]
        except TypeError:
            raise HabitusError(
                f"The type {type(source).__name__} cannot be ingested; give paths, or a table of "
                "Spark, pandas, polars or Arrow."
            ) from None
        return ingest(
            self._now(*paths, *filter(None, [checked.places])), kind, paths, checked, swap
        )

    def run(
        self,
        *jobs: str,
        settings: Mapping[str, Any] | None = None,
        where: str | None = None,
        days: str | None = None,
        since: Day = None,
        until: Day = None,
        as_: str | None = None,
        force: bool = False,
    ) -> Runs:
        """Run the named jobs, or all whose input exists. Settings go by their full names.

        `where`, `days`, `since` and `until` are the command's options, as is `as_`.

        A job whose inputs, settings and code are unchanged is not run again, unless by `force`. If
        a job raises a `HabitusError`, the others still run, and that error is then raised.
        """
        chosen = make_settings(JOBS.sections, settings or {})
        selection = Selection(span_between(since, until), days, where)
        outcomes = run_jobs(
            self._now(), JOBS, jobs, chosen, selection, slice_name(as_), force=force
        )
        return Runs({job.name: run for job, run in outcomes if isinstance(run, Run)})

    def compare(
        self, by: str | date, settings: Mapping[str, Any] | None = None, **options: Any
    ) -> Run:
        """Compare by an attribute, a flag, "profile", "weekend" or a date. Options as for `run`."""
        chosen = {**(settings or {}), "compare.by": str(by)}
        return self.run("compare", settings=chosen, **options)["compare"]

    def slices(self) -> dict[str, str]:
        """What each slice covers, by its name."""
        return {name: covers for name, covers, _ in slices.listed(self._now())}

    def drop(self, name: str) -> Run:
        """Delete a slice."""
        return slices.drop(self._now(), str(slice_name(name)))

    def table(self, name: str, as_: str | None = None) -> DataFrame:
        """A table as it is now: the lake's own, or that of the slice `as_`.

        Where `visits` holds scans or fixes, or was ingested with `rows`, it has the further column
        `row_kind`. The functions that take visits follow that, and so agree with the jobs.
        """
        lake = self._now()
        lake.require_runs()
        rows = views.read(lake, JOBS, lake.catalog.named(name, slice_name(as_)).name)
        memory = lake.memory()
        row_kind = memory.get(REMEMBERED_KIND, "visits")
        if name == VISITS.name and (ROWS_STATED in memory or row_kind != "visits"):
            return rows.withColumn(ROW_KIND, F.lit(row_kind))
        return rows

    def report(self, out: PathLike, min_people: int = MIN_PEOPLE, as_: str | None = None) -> None:
        """Write the report as one HTML file."""
        from habitus.report.page import write_report

        write_report(self._now(), Path(out), min_people, slice_name(as_))

    def publish(
        self, out: PathLike, min_people: int = MIN_PEOPLE, as_: str | None = None
    ) -> list[str]:
        """Write the tables that are safe to share to a folder. Returns a summary, as lines."""
        return publish.publish(self._now(), Path(out), min_people, slice_name(as_))

    def figures(
        self, *jobs: str, min_people: int = MIN_PEOPLE, as_: str | None = None
    ) -> dict[str, Figure]:
        """The report's matplotlib figures by name: those of the named jobs, or all."""
        from habitus.report.sections import sections

        chosen = [job.name for job in JOBS.named(jobs)] or JOBS
        found, _ = sections(self._now(), min_people, chosen, slice_name(as_))
        return {chart.name: chart.drawing.figure for section in found for chart in section.charts}

    def forget(self, *users: str, lift: bool = False) -> Run:
        """Remove people from the lake, and keep them out; or with `lift`, let them in again.

        An id that matches nobody is an error, which is raised once the others have been dealt with.
        """
        outcome = (forget.lift if lift else forget.forget)(self._now(), list(map(str, users)))
        if outcome.unmatched or not outcome.run:
            raise outcome.unmatched or HabitusError("Name at least one user.")
        return outcome.run

    def vacuum(self, keep_hours: int = KEEP_HOURS) -> list[str]:
        """Join small files and delete those of old versions. Returns a summary, as lines."""
        return upkeep.vacuum(self._now(), keep_hours)

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        lake = self._now()
        tables, kept = listing.tables_in(lake, None), slices.listed(lake)
        return table_html(listing.TABLE_HEADER, tables) + table_html(
            slices.SLICE_HEADER, kept
        ) * bool(kept)

    def _now(self, *inputs: str) -> Lake:
        """The lake in its present state. `inputs` are the paths that the call will read."""
        return Lake(self.root, JOBS.catalog, choose(None, self.spark, inputs, [self.root]))


def open_lake(
    root: PathLike, spark: SparkSession | None = None, *, engine: str | None = None
) -> OpenLake:
    """The lake at a folder or URI, which need not exist yet.

    It uses the given session, or else the one that exists. With none, it starts `engine`, which is
    "embedded" or "spark": by default embedded, unless HABITUS_ENGINE or a URI asks for Spark.
    """
    # Later calls may bring any amount of data. With `stored` cleared, a new Spark session is sized
    # for the machine, and not for what the lake holds now.
    unsized = dataclasses.replace(choose(engine, spark, stored=[root]), stored=())
    return OpenLake(root, unsized.start().spark)
