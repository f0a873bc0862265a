"""Removes people from a lake. Each table's `People` declaration says which columns to search."""

import json
import logging
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import conform, empty_frame
from habitus.engine.sizing import sized_for
from habitus.lake.findings import replacing_findings
from habitus.lake.forgotten import Forgotten, searched, users_among
from habitus.lake.keys import as_stored
from habitus.lake.lake import Lake, side_by_side
from habitus.lake.runs import FIRST_INSTANT, FORGET, Run
from habitus.lake.staging import Change
from habitus.model import wording
from habitus.model.errors import HabitusError
from habitus.model.findings import FINDINGS
from habitus.model.inputs import INPUTS, REJECTS
from habitus.model.selection import ERASED, in_slice
from habitus.udfs.ingest.people import Digests

log = logging.getLogger("habitus")

_LIFT = "lift"


class Outcome(NamedTuple):
    """The run, if anything was done; and an error that lists the ids that matched nothing."""

    run: Run | None
    unmatched: HabitusError | None


class _Found(NamedTuple):
    """The result of searching one table.

    `digests` are the people who were found in it. `kept` is the rows that are to replace the
    table's, or None if it needs no rewriting.
    """

    digests: set[str]
    kept: DataFrame | None


def forget(lake: Lake, users: Sequence[str]) -> Outcome:
    """Rewrite each table that may hold data about the users, then delete all older files."""
    lake.require_runs()
    with lake.writing(), ExitStack() as held:
        held.enter_context(sized_for(lake.spark, sum(map(lake.count, INPUTS))))
        forgotten, ids = Forgotten.of(lake), [as_stored(lake, user) for user in users]
        people = Digests(forgotten.salt, frozenset(map(forgotten.people.of, ids)), ids)
        stored = [name for name in lake.catalog if lake.state(name) and lake.is_own(name)]
        # A table that no run committed, or a result that has lost files, cannot be searched. It is
        # emptied instead.
        unusable = [name for name in stored if _is_unusable(lake, name)]
        naming = [n for n in stored if lake.catalog[n].people.named_in and n not in unusable]
        found = side_by_side(lambda name: _search(lake, name, people, held), naming)
        matched = set[str]().union(*(each.digests for each in found.values()))
        matched |= forgotten.digests & set(people.digests)
        unmatched = [
            user for user, own in zip(users, ids, strict=True) if people.of(own) not in matched
        ]
        run = _rewrite(lake, found, unusable, forgotten.to_remember(matched)) if matched else None
        if not run:  # Their rows may still be in old versions, or staged by a dead command.
            lake.delete_old_files()
            lake.remove_dead_staging()
    return Outcome(run, _error("The lake has no rows of", unmatched))


def lift(lake: Lake, users: Sequence[str]) -> Outcome:
    """Let the rows of forgotten users be ingested again."""
    lake.require_runs()
    with lake.writing():
        forgotten, run = Forgotten.of(lake), None
        ids = {user: as_stored(lake, user) for user in users}
        if lifted := set(map(forgotten.people.of, ids.values())) & forgotten.digests:
            run = Run(_LIFT, "{}")
            run.remembered = forgotten.to_remember(lifted, lifted=True)
            run.summary = [f"The rows of {wording.people(len(lifted))} can be ingested again."]
            lake.commit(run)
    unmatched = [user for user in users if ids[user] not in forgotten.people]
    return Outcome(run, _error("The lake has not forgotten", unmatched))


def _error(cause: str, users: list[str]) -> HabitusError | None:
    listed = ", ".join(map(repr, users))
    return HabitusError(f"{cause} {listed}; check the id.") if users else None


def _is_unusable(lake: Lake, name: str) -> bool:
    if not lake.has(name):
        return True
    return bool(lake.catalog.job_of(name)) and not lake.store.is_whole(name)


def _search(lake: Lake, name: str, people: Digests, held: ExitStack) -> _Found:
    log.info("Searching %s", name)
    table, rows = lake.catalog[name], lake.read(name)
    if not lake.count(name):
        return _Found(set(), None)
    if table is REJECTS:
        return _search_rejects(lake.engine.start().cache(searched(rows, people), held))
    if not (users := users_among(rows, table.people.named_in, people)):
        return _Found(set(), None)
    tests = (
        F.col(column.name).isin(users)
        if column.type == "string"
        else F.arrays_overlap(column.name, F.lit(users))
        for column in table.columns
        if column.name in table.people.named_in
    )
    theirs = F.coalesce(reduce(or_, tests), F.lit(False))
    return _Found(set(map(people.of, users)), rows.where(~theirs))


def _search_rejects(rejects: DataFrame) -> _Found:
    """Drop the people's rejected rows, and blank what else could identify them.

    `rejects` has the columns that `searched` adds. A row whose owner is unknown loses its `raw` and
    `source`. Any other row loses its `source` if that path contains one of the ids.
    """
    digests = {digest for (digest,) in rejects.select(F.explode("named")).distinct().collect()}
    kept = rejects.where(F.size("named") == 0).withColumns(
        {
            "raw": F.when(~F.col("unowned"), F.col("raw")),
            "source": F.when(~F.col("unowned") & ~F.col("in_source"), F.col("source")),
        }
    )
    return _Found(digests, kept)


def _rewrite(
    lake: Lake, found: dict[str, _Found], unusable: list[str], remembered: dict[str, str]
) -> Run:
    """Commit the run of `forget`, and return it.

    The run removes the people's rows, empties the `unusable` tables and the summaries that may hold
    the people's labels, drops the affected jobs' findings, and scrubs the earlier runs.
    """
    catalog, losing = lake.catalog, [name for name, each in found.items() if each.digests]
    jobs = [job for job in catalog.results if _may_tell_of_them(lake, job, losing)]
    emptied = [
        table.name
        for job in jobs
        for table in catalog.results[job]
        if table.people.has_loose_labels and lake.has(table.name) and lake.is_own(table.name)
    ]
    kept = {name: each.kept for name, each in found.items() if each.kept is not None}
    kept |= {name: empty_frame(lake.spark, catalog[name]) for name in (*emptied, *unusable)}
    for scope in None, *catalog.slices:
        if lake.has(name := in_slice(scope, FINDINGS.name)) and lake.is_own(name):
            kept[name] = replacing_findings(lake, scope, jobs, [])
    before = {name: lake.count(name) for name in losing}

    run = Run(FORGET, "{}", remembered=remembered)
    changes = {name: Change(conform(rows, catalog[name])) for name, rows in kept.items()}
    run.row_counts = lake.stage(run, changes)
    removed = ", ".join(f"{name} ({before[name] - run.row_counts[name]:,})" for name in losing)
    run.summary = [
        f"Removed their rows from {removed}." if removed else "They were forgotten already.",
        "Old versions of all tables are deleted, and ingest leaves their rows out from now on.",
    ]
    if emptied:
        run.summary.append(
            f"Emptied the summaries that may hold a place or label of theirs: {', '.join(emptied)}."
        )
    if jobs:
        run.summary.append("Other summaries still count them; `habitus run` renews them all.")
    unaffected = [lake.last_run(job) for job in catalog.results if job not in jobs]
    lake.commit(run, [each if each in unaffected else _scrubbed(each) for each in lake.runs])
    return run


def _may_tell_of_them(lake: Lake, job: str, losing: Collection[str]) -> bool:
    """Whether a job's results may hold data about the people who are being forgotten.

    They may if the job read or wrote one of the tables that are `losing` rows, or if its input has
    changed since, so that the rows that it read can no longer be searched.
    """
    if not (run := lake.last_run(job)):
        return False
    own = [table.name for table in lake.catalog.results[job]]
    if run.selection.where:  # The condition may hold their id, or an attribute only they have.
        return True
    return lake.is_outdated(run) or any(name in losing for name in (*run.versions_read, *own))


def _scrubbed(run: Run) -> Run:
    """A copy of a run without its free text, which may be a person's place, label, host or file.

    Its fingerprint is blanked too. So its job runs again, and readers can tell that it was
    scrubbed.
    """
    if run.job in (FORGET, _LIFT):
        return run
    settings = json.loads(run.settings)
    days = {key: settings[key] for key in ("since", "until", "days") if key in settings}
    kept = _numbers(settings) | days | ({"where": ERASED} if "where" in settings else {})
    # If an ingest held one person's file, its first day is a fact about that person.
    remembered = {key: value for key, value in run.remembered.items() if key != FIRST_INSTANT}
    return replace(
        run, settings=json.dumps(kept), remembered=remembered, summary=[], fingerprint=""
    )


def _numbers(settings: dict[str, Any]) -> dict[str, Any]:
    """Only the numeric and boolean settings, both at the top level and in each job's section."""

    def plain(values: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in values.items() if isinstance(value, int | float)}

    return plain(settings) | {
        job: plain(own) for job, own in settings.items() if isinstance(own, dict) and plain(own)
    }
