"""Whole analyses on Spark DataFrames, with no lake."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyspark.sql import DataFrame

from habitus.api.frames import as_input
from habitus.api.kinds import kind_of
from habitus.api.options import Day, settings_for, span_between
from habitus.engine.columns import within
from habitus.engine.sizing import partitioned_for
from habitus.jobs.registry import JOBS
from habitus.jobs.trajectories.tracks import require_no_track
from habitus.lake.findings import as_frame
from habitus.model.errors import HabitusError, unknown
from habitus.model.findings import FINDINGS
from habitus.model.inputs import INPUTS, VISITS
from habitus.model.row_kinds import settled_kind
from habitus.model.span import Span
from habitus.pipeline.context import Context
from habitus.pipeline.feeding import Feed, Plan


class Results(dict[str, DataFrame]):
    """A job's tables and its `findings` by name, as keys and as attributes."""

    def __init__(self, job: str, tables: dict[str, DataFrame], context: Context) -> None:
        self._findings, self._context = JOBS[job].findings(tables, context), context
        spark = next(iter(tables.values())).sparkSession
        super().__init__(tables | {FINDINGS.name: as_frame(spark, self._findings)})

    def __getattr__(self, name: str) -> DataFrame:
        if name not in self:
            raise AttributeError(str(unknown("table", name, self)))
        return self[name]

    def summary(self) -> list[str]:
        """What the command would print: the findings, and why any table is empty."""
        said = (finding.text for finding in self._findings)
        return [*said, *self._context.notes, *self._context.private_notes]

    def unpersist(self) -> None:
        """Free the intermediate results that the tables share. They stay usable."""
        self._context.release()


def remembering(visits: DataFrame | None, rows: str | None) -> dict[str, str]:
    """What a lake would remember of these visits: the kind of their rows, if anything says."""
    kind = kind_of(visits, rows) if isinstance(visits, DataFrame) else settled_kind(rows, [])
    return {"rows": kind} if kind else {}


@contextmanager
def fed_from(
    given: Mapping[str, DataFrame],
    context: Context,
    timezone: str | None,
    span: Span,
    *,
    reused: bool = True,
) -> Iterator[Feed]:
    """What jobs read, from a user's rows for each input table. The block is sized for them."""
    checked = {name: as_input(frame, INPUTS[name], timezone) for name, frame in given.items()}
    visits = checked.get(VISITS.name)
    if visits and visits.has_unplaced and "rows" not in context.memory:
        require_no_track(visits.rows, visits.size, 'rows="{}"')
    inputs = {
        name: rows.where(within(span)) if span else rows for name, (rows, *_) in checked.items()
    }
    spark = next(iter(given.values())).sparkSession
    with partitioned_for(spark, sum(each.size for each in checked.values())):
        yield Feed(Plan(JOBS, context.settings, given.__contains__), inputs.get, context, reused)


def analyse(
    job: str,
    frame: DataFrame,
    *,
    timezone: str | None = None,
    since: Day = None,
    until: Day = None,
    rows: str | None = None,
    also: Mapping[str, DataFrame] | None = None,
    saved: Mapping[str, DataFrame] | None = None,
    **settings: Any,
) -> Results:
    """Run a job of the registry on `frame`. `also` has rows for other input tables, by name."""
    chosen = settings_for(job, settings)
    [source] = Plan(JOBS, chosen, lambda name: False).sources(JOBS[job])
    given = {source: frame, **(also or {})}
    context = Context(chosen, remembering(given.get(VISITS.name), rows), saved=saved or {})
    with fed_from(given, context, timezone, span_between(since, until)) as feed:
        return Results(job, JOBS[job].run(feed.inputs(JOBS[job]), context), context)


def motifs(visits: DataFrame, **options: Any) -> Results:
    """Temporal activity motifs of a DataFrame with the columns of `visits`.

    Options are `timezone`, `since`, `until`, `rows`, `seed`, and the job's settings without their
    prefix, as in `min_days=3`.
    """
    return analyse("motifs", visits, **options)


def predictability(visits: DataFrame, **options: Any) -> Results:
    """Predictability, its states, rhythms and context. Options as for `motifs`."""
    return analyse("predictability", visits, **options)


def regularity(visits: DataFrame, **options: Any) -> Results:
    """The irregularity of each chronology, and its summaries. Options as for `motifs`."""
    return analyse("regularity", visits, **options)


def encounters(encounters: DataFrame, **options: Any) -> Results:
    """PECs and RECs of a DataFrame of encounters, or of visits with `from_visits=True`."""
    return analyse("encounters", encounters, **options)


def usage(usage: DataFrame, visits: DataFrame | None = None, **options: Any) -> Results:
    """Usage communities. With `visits`, a record with no scene gets that of its user's visit."""
    return analyse("usage", usage, also=None if visits is None else {"visits": visits}, **options)


def profiles(
    visits: DataFrame, saved: Mapping[str, DataFrame] | None = None, **options: Any
) -> Results:
    """Mobility profiles. `saved` is an earlier result, whose groups are then applied."""
    if "groups_from" in options:
        raise HabitusError("groups_from names a lake; pass that lake's tables as saved= instead.")
    return analyse("profiles", visits, saved=saved, **options)
