"""Ingest: account for every record of an input, and add them to the lake wholly or not at all."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import local_clock_us, within
from habitus.engine.delta.store import APPEND, OVERWRITE
from habitus.engine.frames import local_frame
from habitus.ingest import ledger, usage_sums
from habitus.ingest.attributes import merge_users
from habitus.ingest.merge import Batch, Merged, merge
from habitus.ingest.options import Options
from habitus.ingest.read.reader import Given
from habitus.ingest.read.sources import attributes_of
from habitus.ingest.records import directions
from habitus.ingest.records.prepare import Prepared, prepare
from habitus.ingest.rejects import new_rejects
from habitus.ingest.survey import Survey, survey_of
from habitus.lake.keys import KEY_VARIABLE, PSEUDONYMS, SAFE_KEY_BYTES, check_value, key_for
from habitus.lake.lake import Lake
from habitus.lake.runs import FIRST_INSTANT, RUNS, Run
from habitus.lake.staging import Change
from habitus.model.errors import BusyLakeError, HabitusError
from habitus.model.inputs import (
    ATTRIBUTES,
    ENCOUNTERS,
    INGESTED,
    REJECTS,
    SYNTHETIC,
    SYNTHETIC_MARK,
    USAGE,
    USERS,
    VISITS,
)
from habitus.model.paths import on_this_disk
from habitus.model.schema import Table
from habitus.model.span import Span
from habitus.model.units import DAY_US
from habitus.model.wording import counted
from habitus.pipeline.context import Context

log = logging.getLogger("habitus")

# What a lake remembers once a user has said what its rows are.
ROWS_STATED = "rows_stated"
_PREVIEW_ROWS = 10
_RETRIES = 3
_TYPE_WORDS = {
    "string": "text",
    "boolean": "true or false",
    "date": "date",
    "bigint": "number",
    "double": "number",
}
_MAY_NAME_PEOPLE = {"files", "keep", "missing", "user"}


@dataclass(frozen=True)
class Preview:
    """How an input would be read."""

    columns: dict[str, str]
    first_rows: pa.Table
    summary: list[str]
    refusal: HabitusError | None


def ingest(
    lake: Lake,
    kind: str,
    source: Given,
    options: Options,
    swap: Span,
    *,
    is_synthetic: bool = False,
) -> Run:
    """Add an input to the lake, in place of the stored rows on the dates of `swap`."""
    is_stated, options = bool(options.rows), _as_remembered(lake, kind, options)
    lake.require_own(kind, REJECTS.name, INGESTED.name, RUNS.name)
    started = Run("ingest", "{}").finished
    with Context() as context:
        prepared = prepare(lake.engine.start(), kind, source, options, context)
        options = prepared.options
        # A refused input waits for no lock, and makes no lake.
        survey = survey_of(lake, prepared.table, prepared, swap)

        def write() -> Run:
            nonlocal survey
            if survey.refusal:
                raise survey.refusal
            with lake.writing():
                if _as_remembered(lake, kind, options).key != options.key:
                    raise HabitusError(
                        "Another ingest has just given this lake pseudonyms; run this one again."
                    )
                if survey.as_of != len(lake.runs):
                    survey = survey_of(lake, prepared.table, prepared, swap)
                    return write()
                settings = options.model_dump_json(exclude_defaults=True, exclude=_MAY_NAME_PEOPLE)
                run = Run("ingest", settings, finished=started)
                if kind == "visits":
                    run.remembered = {"rows": options.rows or "visits"}
                if options.key and PSEUDONYMS not in lake.memory():
                    run.remembered[PSEUDONYMS] = check_value(options.key)
                    context.notes.append(_describe_key(options.key.secret))
                if is_synthetic or _is_marked_synthetic(source):
                    run.remembered[SYNTHETIC] = "yes"
                if is_stated:
                    run.remembered[ROWS_STATED] = "yes"
                _write(lake, prepared.table, prepared, survey, swap, run, context)
                return run

        for _ in range(_RETRIES):
            with suppress(BusyLakeError):  # Another writer got in, on a store that has no lock.
                return write()
        return write()


def preview(lake: Lake, kind: str, source: Given, options: Options, swap: Span) -> Preview:
    """Read and check all of an input, and write nothing."""
    options = _as_remembered(lake, kind, options)
    with Context() as context:
        prepared = prepare(lake.engine.start(), kind, source, options, context, in_order=True)
        survey = survey_of(lake, table := prepared.table, prepared, swap)
        wanted = prepared.rows.where(survey.left_out.isNull())
        rows = _as_shown(wanted.orderBy("source", "position").limit(_PREVIEW_ROWS), prepared)
        summary = [*survey.tally.describe(f"{survey.tally.fit_records:,} fit"), *survey.notes]
        summary += _trips(table, wanted, prepared, context)
        if swap:
            going = lake.count(kind)
            if going and kind != USERS.name:
                going = lake.read(kind).where(within(swap)).count()
            summary.append(f"It would remove {_stored_rows(going, swap)}.")
        notes = [*summary, *context.notes, *context.private_notes]
        return Preview(prepared.read.columns, rows, notes, survey.refusal)


def _as_shown(rows: DataFrame, prepared: Prepared) -> pa.Table:
    names = prepared.table.names
    if prepared.table.name == USERS.name:
        own_names = ["user_id", *attributes_of(prepared.read.sources), "reason"]
        return rows.select(*names, "reason").toArrow().rename_columns(own_names)
    shown = rows.select(*names, local_clock_us().alias("local_time"), "reason").toArrow()
    return shown.set_column(len(names), "local_time", shown[len(names)].cast(pa.timestamp("us")))


def _is_marked_synthetic(source: Given) -> bool:
    folders = map(on_this_disk, source) if isinstance(source, list) else ()
    return any(folder and (folder / SYNTHETIC_MARK).exists() for folder in folders)


def _describe_key(secret: bytes) -> str:
    weak = (
        " That key is short enough to guess; for real data, make one with `openssl rand -hex 32`."
    )
    text = (
        f"User ids are stored as pseudonyms, and each later ingest needs the same {KEY_VARIABLE}."
    )
    return text + weak * (len(secret) < SAFE_KEY_BYTES)


def _as_remembered(lake: Lake, kind: str, options: Options) -> Options:
    """With the lake's key, if it has pseudonyms, and with the kind of its rows."""
    key = key_for(lake, is_wanted=options.pseudonyms)
    options = options.model_copy(update={"key": key, "pseudonyms": bool(key)})
    remembered = lake.memory().get("rows")
    if kind != "visits" or not remembered:
        return options
    if options.rows not in (None, remembered):
        raise HabitusError(
            f"The rows of this lake are {remembered}, not {options.rows}; use another --lake for "
            "those."
        )
    return options.model_copy(update={"rows": remembered})


def _write(
    lake: Lake,
    table: Table,
    prepared: Prepared,
    survey: Survey,
    swap: Span,
    run: Run,
    context: Context,
) -> None:
    log.info("Writing %s", table.name)
    tally, number = survey.tally, len(lake.runs) + 1
    new = {s: e for s, e in survey.entries.items() if survey.has_lifted or s not in survey.seen}
    rows = prepared.rows.withColumn("fresh", survey.fresh).where(survey.left_out.isNull())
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
    trips = _trips(table, rows, prepared, context)
    run.summary = [*tally.describe(outcome), *survey.notes, *trips, *context.notes]
    if swap:
        run.summary.append(f"Removed {_stored_rows(merged.removed, swap)}.")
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
    """A table that no run wrote is written over only if a dead command of format 1 left it."""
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


def _trips(table: Table, rows: DataFrame, prepared: Prepared, context: Context) -> list[str]:
    if not (table is VISITS and prepared.options.has_directions):
        return []
    return [directions.describe_trips(rows.where(F.col("reason").isNull()), context)]


def _stored_rows(count: int, swap: Span) -> str:
    dates = "" if swap.since == date.min else f" of {swap.since} to {swap.until}"
    return counted(count, "stored row") + dates
