"""Whole analyses with no lake, on tables of Spark, pandas, polars or Arrow."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from habitus.api import crossing, memory
from habitus.api.frames import as_input
from habitus.api.kinds import kind_of
from habitus.api.options import Day, settings_for, span_between
from habitus.api.results import Results
from habitus.engine.sizing import partitioned_for
from habitus.jobs.registry import JOBS
from habitus.jobs.trajectories.tracks import require_no_track
from habitus.model.errors import HabitusError
from habitus.model.inputs import EVENTS, USERS, VISITS
from habitus.model.row_kinds import REMEMBERED_KIND, settled_kind
from habitus.model.selection import Selection
from habitus.pipeline.choosing import tables_to_choose_by
from habitus.pipeline.context import Context
from habitus.pipeline.feeding import Feed, Plan
from habitus.pipeline.slicing import SlicedFeed


def remembering(visits: Any, rows: str | None) -> dict[str, str]:
    """The `Context.memory` for visits without a lake: the kind of their rows, if that is known."""
    kind = settled_kind(rows, []) if visits is None else kind_of(visits, rows)
    return {REMEMBERED_KIND: kind} if kind else {}


@contextmanager
def fed_from(
    given: Mapping[str, Any],
    context: Context,
    timezone: str | None,
    selection: Selection | None = None,
    *,
    reused: bool = True,
) -> Iterator[Feed]:
    """A `Feed` over the caller's tables, which `given` holds by input name, such as "visits".

    The tables are checked first. Within the block, the number of shuffle partitions suits their
    size.
    """
    checked = {
        name: as_input(crossing.to_engine(given[name], table, timezone), table, timezone)
        for name, table in EVENTS.items()
        if name in given
    }
    visits = checked.get(VISITS.name)
    if visits and visits.has_unplaced and REMEMBERED_KIND not in context.memory:
        require_no_track(visits.rows, visits.size, 'rows="{}"')
    inputs, users = {name: each.rows for name, each in checked.items()}, USERS
    if USERS.name in given:
        inputs[USERS.name], users = crossing.attributes(given[USERS.name])
    chosen_by = tables_to_choose_by(selection.where if selection else None, JOBS, users)
    plan = Plan(JOBS, context.settings, inputs.__contains__, chosen_by)
    spark = next(iter(inputs.values())).sparkSession
    with partitioned_for(spark, sum(each.size for each in checked.values())):
        feed = Feed(plan, inputs.get, context, reused)
        yield SlicedFeed(feed, selection) if selection else feed


def analyse(
    job: str,
    given: Mapping[str, Any],
    *,
    timezone: str | None = None,
    users: Any = None,
    where: str | None = None,
    days: str | None = None,
    since: Day = None,
    until: Day = None,
    rows: str | None = None,
    saved: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Results:
    """Run a job on the caller's tables, which `given` holds by input name, such as "visits".

    The results are tables of the same library as the first of these.
    """
    given = {name: memory.collected(table) for name, table in given.items() if table is not None}
    if not given:
        raise HabitusError(f"habitus.{job} needs a table.")
    first, chosen = next(iter(given.values())), settings_for(job, settings)
    wanted = JOBS[job].reads(chosen).saved_tables if saved else ()
    earlier = {
        name: crossing.to_engine(saved[name], JOBS.catalog[name]) for name in wanted if saved
    }
    context = Context(chosen, remembering(given.get(VISITS.name), rows), saved=earlier)
    given |= {} if users is None else {USERS.name: memory.collected(users)}
    selection = Selection(span_between(since, until), days, where)
    with fed_from(given, context, timezone, selection) as feed:
        keeps_places = context.row_kind != "fixes" and not crossing.has_gaps(first, "location_id")
        convert = crossing.back_to(first, keeps_places=keeps_places)
        tables = feed.results(JOBS[job], context) | JOBS[job].viewed(
            feed.inputs(JOBS[job]), context
        )
        return Results(job, tables, context, convert)


def motifs(visits: Any, **options: Any) -> Results:
    """Temporal activity motifs of a table with the columns of `visits`.

    The table is one of Spark, pandas, polars or Arrow, and so are those of the result. Options are
    `timezone`, `rows`, `seed`; `where`, `days`, `since` and `until`; `users`, a table of user_id
    and attributes for `where`; and the job's settings without their prefix, as in `min_days=3`.
    """
    return analyse("motifs", {"visits": visits}, **options)


def movement(visits: Any, **options: Any) -> Results:
    """Stays, places, homes and workplaces, trips, flows and day shapes. Options as for `motifs`."""
    return analyse("movement", {"visits": visits}, **options)


def predictability(visits: Any, **options: Any) -> Results:
    """Predictability, its states, rhythms and context. Options as for `motifs`."""
    return analyse("predictability", {"visits": visits}, **options)


def forecast(visits: Any, **options: Any) -> Results:
    """The forecast's accuracy and each user's next places. Options as for `motifs`."""
    return analyse("forecast", {"visits": visits}, **options)


def regularity(visits: Any, **options: Any) -> Results:
    """The irregularity of each user at each place, and summaries. Options as for `motifs`."""
    return analyse("regularity", {"visits": visits}, **options)


def encounters(encounters: Any, **options: Any) -> Results:
    """Periodic encounter communities (PECs) and regular ones (RECs). Options as for `motifs`.

    The table holds encounters, or visits with `from_visits=True`.
    """
    names = "from_visits", "encounters.from_visits"
    from_visits = options.get(names[0], (options.get("settings") or {}).get(names[1]))
    return analyse("encounters", {"visits" if from_visits else "encounters": encounters}, **options)


def usage(usage: Any, visits: Any = None, **options: Any) -> Results:
    """Usage communities. With `visits`, a record with no scene gets that of its user's visit."""
    return analyse("usage", {"usage": usage, "visits": visits}, **options)


def profiles(visits: Any, saved: Mapping[str, Any] | None = None, **options: Any) -> Results:
    """Mobility profiles. `saved` is an earlier result, whose groups are then applied."""
    if "groups_from" in options:
        raise HabitusError("groups_from names a lake; pass that lake's tables as saved= instead.")
    return analyse("profiles", {"visits": visits}, saved=saved, **options)


def risk(visits: Any, **options: Any) -> Results:
    """How few known visits single a person out. Options as for `motifs`."""
    return analyse("risk", {"visits": visits}, **options)


def quality(
    visits: Any = None, *, encounters: Any = None, usage: Any = None, **options: Any
) -> Results:
    """Outages, and each user's coverage and flags. Options as for `motifs`."""
    return analyse(
        "quality", {"visits": visits, "encounters": encounters, "usage": usage}, **options
    )


def compare(visits: Any, by: Any, **options: Any) -> Results:
    """Compare by a column of `users`, a flag, "profile", "weekend" or a date.

    Options as for `motifs`.
    """
    return analyse("compare", {"visits": visits}, by=str(by), **options)
