"""Compares an input with the lake: which records are new or left out, and whether to refuse it."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

from pyspark.sql import Column
from pyspark.sql import functions as F

from habitus.engine.columns import within
from habitus.ingest import ledger
from habitus.ingest.records.prepare import Prepared
from habitus.ingest.tally import Tally, count, too_few_fit
from habitus.jobs.trajectories.tracks import require_no_track
from habitus.lake.forgotten import Forgotten, users_among
from habitus.lake.lake import Lake
from habitus.model.errors import HabitusError
from habitus.model.inputs import VISITS
from habitus.model.reasons import FORGOTTEN
from habitus.model.schema import Table
from habitus.model.span import Span
from habitus.model.wording import counted
from habitus.udfs.ingest.labels import WHOLE_FLOAT
from habitus.udfs.ingest.people import Digests
from habitus.udfs.ingest.signs import Sign


@dataclass(frozen=True)
class Survey:
    """The result of comparing an input with the lake as it was after `as_of` runs."""

    as_of: int
    tally: Tally
    entries: dict[int, ledger.Entry]
    # The sources that were ingested before with the same content and options.
    seen: list[int]
    # Whether a `seen` source has rows of a person who has since been let back in by `forget
    # --lift`.
    has_lifted: bool
    # Why a record is left out, if it is; and which records have not been ingested before.
    left_out: Column
    fresh: Column
    # Why nothing may be written. It is kept and not raised, so that a dry run can show it.
    refusal: HabitusError | None

    @property
    def notes(self) -> list[str]:
        if not self.seen or self.has_lifted:
            return []
        return [
            f"{counted(len(self.seen), 'input was', 'inputs were')} ingested before with the same "
            "content and options, which changes nothing; --replace puts such rows in again."
        ]


def survey_of(lake: Lake, table: Table, prepared: Prepared, swap: Span) -> Survey:
    """Count the records, and check them against earlier ingests and forgotten people.

    `swap` is the dates whose stored rows `--replace` deletes.
    """
    forgotten, named = Forgotten.of(lake), table.people.named_in
    people = Digests(forgotten.salt, forgotten.digests | forgotten.lifted_by_run.keys())
    present = users_among(prepared.rows, named, people) if people.digests else []
    lifted = {
        user: forgotten.lifted_by_run[people.of(user)]
        for user in present
        if user not in forgotten.people
    }

    def of_any(users: list[str]) -> Column:
        tests = (F.coalesce(F.col(name).isin(users), F.lit(False)) for name in named)
        return reduce(or_, tests) if users else F.lit(False)

    is_forgotten = of_any([user for user in present if user not in lifted])
    left_out = F.coalesce(F.when(is_forgotten, FORGOTTEN), "left_out")
    tally = count(prepared, table, left_out, within(swap) if swap else F.lit(False))
    entries, seen = ledger.entries(prepared.read, tally.groups, prepared.options), {}
    refusal = too_few_fit(prepared, tally) or _nothing_to_swap(tally, swap)
    if not (refusal or swap):
        try:
            seen = ledger.ingested_before(lake, table.name, prepared.read, entries)
        except HabitusError as other_keys:
            refusal = other_keys
    if not (refusal or swap) and entries.keys() - seen.keys():
        refusal = _mistaken_identity(lake, table, prepared)
    if not (refusal or prepared.options.rows) and table is VISITS:
        refusal = _unstated_fixes(prepared, tally, left_out)
    fresh, has_lifted = ~F.col("source").isin(list(seen)) if seen else F.lit(True), False
    for user, lifted_in in lifted.items():
        if earlier := [source for source, run in seen.items() if run < lifted_in]:
            fresh, has_lifted = fresh | (F.col("source").isin(earlier) & of_any([user])), True
    return Survey(len(lake.runs), tally, entries, list(seen), has_lifted, left_out, fresh, refusal)


def _unstated_fixes(prepared: Prepared, tally: Tally, left_out: Column) -> HabitusError | None:
    """An error that asks for `--rows`, if the visits look like the fixes of a GPS track."""
    if tally.fit["unplaced"].sum():
        fit = prepared.rows.where(F.col("reason").isNull() & left_out.isNull())
        try:
            require_no_track(fit, tally.fit_records, "--rows {}")
        except HabitusError as fixes:
            return fixes
    return None


def _mistaken_identity(lake: Lake, table: Table, prepared: Prepared) -> HabitusError | None:
    """An error if the input's ids could merge two people into one, or split one person in two."""

    def is_stored(test: Column) -> bool:
        return lake.has(table.name) and not lake.read(table.name).where(test).isEmpty()

    ids = [F.col(name) for name in table.names if name in (*table.people.named_in, "location_id")]
    if (user := prepared.read.guessed_user(prepared.options)) and is_stored(ids[0] == user):
        return HabitusError(
            f"The file names no user, and the lake has one called {user} already; give --user "
            f"{user} if this is the same person, or else another name."
        )
    # A lake of format 1 stored an id such as 7.0 unchanged, whereas it is now read as 7.
    if prepared.read.census.count(Sign.FLOAT_ID) and is_stored(
        reduce(or_, (each.rlike(WHOLE_FLOAT) for each in ids))
    ):
        return HabitusError(
            "The lake holds ids such as 7.0, which are now read as 7; move its rows to a new lake "
            f"with `habitus ingest {table.name} {lake.store.path(table.name)} --lake NEW`, and "
            "go on there."
        )
    return None


def _nothing_to_swap(tally: Tally, swap: Span) -> HabitusError | None:
    if not swap or tally.fit["in_swap"].sum():
        return None
    return HabitusError(
        f"The input has no row from {swap.since} to {swap.until}, so --replace would only empty "
        "those days; check --since, --until and the time zone."
    )
