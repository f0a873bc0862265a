"""Ingest: account for every record of an input, and add them to the lake wholly or not at all."""

from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame

from habitus.engine.columns import local_clock_us, within
from habitus.ingest.options import Options
from habitus.ingest.read.reader import Given
from habitus.ingest.read.sources import attributes_of
from habitus.ingest.records.prepare import Prepared, prepare
from habitus.ingest.storing import describe_stored_rows, store_rows, trip_notes
from habitus.ingest.survey import survey_of
from habitus.lake.keys import KEY_VARIABLE, PSEUDONYMS, SAFE_KEY_BYTES, check_value, key_for
from habitus.lake.lake import Lake
from habitus.lake.runs import RUNS, Run
from habitus.model.errors import BusyLakeError, HabitusError
from habitus.model.inputs import (
    INGESTED,
    REJECTS,
    SYNTHETIC,
    SYNTHETIC_MARK,
    USERS,
)
from habitus.model.paths import on_this_disk
from habitus.model.row_kinds import REMEMBERED_KIND
from habitus.model.span import Span
from habitus.pipeline.context import Context

# A lake remembers this key once a user has said with --rows what its rows are.
ROWS_STATED = "rows_stated"
_PREVIEW_ROWS = 10
_RETRIES = 3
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
                    run.remembered = {REMEMBERED_KIND: options.rows or "visits"}
                if options.key and PSEUDONYMS not in lake.memory():
                    run.remembered[PSEUDONYMS] = check_value(options.key)
                    context.notes.append(_describe_key(options.key.secret))
                if is_synthetic or _is_marked_synthetic(source):
                    run.remembered[SYNTHETIC] = "yes"
                if is_stated:
                    run.remembered[ROWS_STATED] = "yes"
                store_rows(lake, prepared.table, prepared, survey, swap, run, context)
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
        summary += trip_notes(table, wanted, prepared, context)
        if swap:
            going = lake.count(kind)
            if going and kind != USERS.name:
                going = lake.read(kind).where(within(swap)).count()
            summary.append(f"It would remove {describe_stored_rows(going, swap)}.")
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
    """The options, completed with what the lake has fixed: its pseudonym key and kind of rows."""
    key = key_for(lake, is_wanted=options.pseudonyms)
    options = options.model_copy(update={"key": key, "pseudonyms": bool(key)})
    remembered = lake.memory().get(REMEMBERED_KIND)
    if kind != "visits" or not remembered:
        return options
    if options.rows not in (None, remembered):
        raise HabitusError(
            f"The rows of this lake are {remembered}, not {options.rows}; use another --lake for "
            "those."
        )
    return options.model_copy(update={"rows": remembered})
