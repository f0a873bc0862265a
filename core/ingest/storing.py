"""The last step of an ingest: its rows, rejects and counts go into the lake in one run."""

import json
import logging
from dataclasses import replace
from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.delta.store import APPEND, OVERWRITE
from habitus.engine.frames import local_frame
from habitus.ingest import ledger, usage_sums
from habitus.ingest.attributes import merge_users
from habitus.ingest.merge import Batch, Merged, merge
from habitus.ingest.read.sources import attributes_of
from habitus.ingest.records import directions
from habitus.ingest.records.prepare import Prepared
from habitus.ingest.rejects import new_rejects
from habitus.ingest.survey import Survey
from habitus.lake.lake import Lake
from habitus.lake.runs import FIRST_INSTANT, Run
from habitus.lake.staging import Change
from habitus.model.errors import HabitusError
from habitus.model.inputs import (
    ATTRIBUTES,
    ENCOUNTERS,
    INGESTED,
    REJECTS,
    USAGE,
    USERS,
    VISITS,
)
from habitus.model.schema import Table
from habitus.model.span import Span
from habitus.model.units import DAY_US
from habitus.model.wording import counted
from habitus.pipeline.context import Context

log = logging.getLogger("habitus")

_TYPE_WORDS = {
    "string": "text",
    "boolean": "true or false",
    "date": "date",
    "bigint": "number",
    "double": "number",
}


def store_rows(
    lake: Lake,
    table: Table,
    prepared: Prepared,
    survey: Survey,
    swap: Span,
    run: Run,
    context: Context,
) -> None:
    """Merge the fit rows, record the rejects and the files, and commit them as `run`."""
    log.info("Writing %s", table.name)
    tally, number = survey.tally, len(lake.runs) + 1
    new = {s: e for s, e in survey.entries.items() if survey.has_lifted or s not in survey.seen}
    rows = prepared.rows.withColumn("fresh", survey.fresh)
    rows = rows.where(survey.left_out.isNull()) if tally.left_out else rows
    merged, paired, changes = Merged(), 0, {}
    if not lake.has(table.name):
        _require_no_lost_runs(lake, table)
        run.remembered[ledger.created_key(table.name)] = str(number)
    has_new_rows = tally.fit["source"].isin(new).any()
    if has_new_rows and table.name == USERS.name:
        merged = _merge_users(lake, rows, prepared, swap, run, context)
    elif has_new_rows:
        batch, paired = _batch(table, rows, prepared, survey, context)
        merged = merge(lake, batch, swap, context)
        run.remembered[FIRST_INSTANT] = str(batch.first_us // DAY_US * DAY_US)
    if merged.change:
        changes[table.name] = merged.change
    unfit = prepared.as_rejects(survey.fresh & survey.left_out.isNull())
    if change := new_rejects(
        lake, table, unfit if new and tally.rejected else None, tally, context
    ):
        changes[REJECTS.name] = change
    if new:
        entries = local_frame(lake.spark, ledger.as_rows(table.name, number, new), INGESTED)
        changes[INGESTED.name] = Change(entries, APPEND if lake.has(INGESTED.name) else OVERWRITE)
    staged = lake.stage(run, changes)

    kept = staged[table.name] if merged.kept is None else merged.kept
    duplicates = tally.fit_records - kept - merged.corrected - paired
    run.row_counts = {
        "read": tally.records,
        table.name: kept,
        "corrected": merged.corrected,
        "duplicates": duplicates,
        REJECTS.name: tally.rejected.total(),
        "left_out": tally.left_out.total(),
        "paired": paired,
        "removed": merged.removed,
    }
    corrected = f"{merged.corrected:,} corrected, " if merged.corrected else ""
    ends = f"{paired:,} paired as the end of a contact, " if paired else ""
    outcome = f"{kept:,} kept, {ends}{corrected}{counted(duplicates, 'duplicate')}"
    trips = trip_notes(table, rows, prepared, context)
    run.summary = [*tally.describe(outcome), *survey.notes, *trips, *context.notes]
    if swap:
        run.summary.append(f"Removed {describe_stored_rows(merged.removed, swap)}.")
    run.private_notes = context.private_notes
    lake.commit(run)


def _merge_users(
    lake: Lake, rows: DataFrame, prepared: Prepared, swap: Span, run: Run, context: Context
) -> Merged:
    stored = lake.read(USERS.name) if lake.has(USERS.name) and not swap else None
    fit = rows.where(F.col("reason").isNull() & F.col("fresh"))
    merged, types = merge_users(fit, attributes_of(prepared.read.sources), stored, context)
    run.remembered[ATTRIBUTES] = json.dumps(types)
    listed = ", ".join(f"{name} ({_TYPE_WORDS[kind]})" for name, kind in types.items())
    context.notes.append(f"Attributes: {listed or 'none'}.")
    return replace(merged, removed=lake.count(USERS.name) if swap else 0)


def _require_no_lost_runs(lake: Lake, table: Table) -> None:
    """Refuse to overwrite a table that no run wrote, unless a dead command of format 1 left it."""
    state = lake.state(table.name)
    if state and not (
        state.last_change and state.last_change.run_id and not state.last_change.number
    ):
        path = lake.store.path(table.name)
        raise HabitusError(
            f"The lake's runs do not know of {path}; keep its rows with `habitus ingest "
            f"{table.name} {path} --lake` and a new folder."
        )


def _batch(
    table: Table, rows: DataFrame, prepared: Prepared, survey: Survey, context: Context
) -> tuple[Batch, int]:
    """The fit records as rows of the table, and how many of them only end a contact."""
    tally, paired = survey.tally, 0
    fit = rows.where(F.col("reason").isNull()) if tally.rejected else rows
    if table is USAGE:
        seen, files = set(survey.seen), prepared.read.sources
        sources = sorted(tally.fit["source"], key=lambda at: (at not in seen, files[at].path))
        fit = context.cache(usage_sums.summed(fit, sources, context))
    elif table is ENCOUNTERS and prepared.options.has_directions:
        contacts, paired = directions.paired_contacts(fit, context)
        fit = contacts.withColumn("records", F.lit(1))
    else:
        fit = fit.where("fresh").withColumn("records", F.lit(1))
    first_us, last_us = int(tally.fit["first_us"].min()), int(tally.fit["last_us"].max())
    records = fit.select(*table.names, "records")
    return Batch(table, records, prepared.key, tally.fit_records, first_us, last_us), paired


def trip_notes(table: Table, rows: DataFrame, prepared: Prepared, context: Context) -> list[str]:
    """For fare taps, a sentence on how many entries and exits pair up into trips."""
    if not (table is VISITS and prepared.options.has_directions):
        return []
    return [directions.describe_trips(rows.where(F.col("reason").isNull()), context)]


def describe_stored_rows(count: int, swap: Span) -> str:
    dates = "" if swap.since == date.min else f" of {swap.since} to {swap.until}"
    return counted(count, "stored row") + dates
