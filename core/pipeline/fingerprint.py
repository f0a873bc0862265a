"""A fingerprint is a digest of a job's inputs, settings and code. The job reruns if it changes."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from habitus.engine.delta.store import APPEND, RECENT_COMMITS
from habitus.lake.lake import Lake, side_by_side
from habitus.lake.runs import FIRST_INSTANT, Run
from habitus.model.digest import code_digest, digest_of
from habitus.model.selection import Selection, in_slice
from habitus.pipeline.feeding import Plan
from habitus.pipeline.spec import Job


def describe(
    job: Job,
    plan: Plan,
    selection: Selection,
    scope: str | None,
    lake: Lake,
    saved: Lake | None,
    *,
    rows_as_of: Run | None = None,
) -> Run:
    """A new run of a job in the slice `scope`, with its settings, inputs and fingerprint.

    With `rows_as_of`, the fingerprint is that for the input tables as they were at that run.
    """
    chain, sources = plan.chain(job), plan.sources(job)
    settings = _settings_used(chain, plan) | selection.as_settings()
    conf_files = sorted({name for each in chain for name in each.reads(plan.settings).files})
    reads = job.reads(plan.settings)
    saved_tables = [in_slice(reads.saved_slice, name) for name in reads.saved_tables]
    modules = [each.module(part) for each in chain for part in ("job", "findings")]
    if selection:
        modules += ["habitus.pipeline.slicing", *(each.module("narrowing") for each in chain)]
    depends_on = {
        "rows": {name: _rows_stamp(lake, name, rows_as_of) for name in sources},
        "saved": saved and {name: _rows_stamp(saved, name) for name in saved_tables},
        "settings": settings,
        "files": [
            _file_stamp(path) for each in chain for path in each.reads(plan.settings).user_files
        ],
        "code": code_digest(*modules),
    }
    contents = (files("habitus.conf").joinpath(name).read_bytes() for name in conf_files)
    return Run(
        in_slice(scope, job.name),
        json.dumps({"seed": plan.settings.seed} | settings, default=str),
        versions_read={name: lake.require(name).version for name in sources},
        fingerprint=digest_of([json.dumps(depends_on, default=str).encode(), *contents]),
    )


def is_done(run: Run, lake: Lake) -> bool:
    """Whether the job's last run has the fingerprint of `run`, and its tables are still intact."""
    last = lake.last_run(run.job)

    def stands(name: str) -> bool:
        is_its_own = lake.writer_of(name) is last and lake.changed_from_outside(name) is None
        return lake.has(name) and is_its_own and lake.store.is_whole(name)

    if not last or last.fingerprint != run.fingerprint:
        return False
    tables = lake.catalog.results[run.job]
    return all(side_by_side(stands, [table.name for table in tables]).values())


def only_added_from(lake: Lake, name: str, since: Run) -> int | None:
    """If a table has only been appended to after the run `since`, a lower bound on the new times.

    The bound is in microseconds since 1970. The result is None if the table is unchanged, or may
    have been changed in any other way.
    """
    state, version = lake.require(name), since.versions_read[name]
    writers = [run for run in lake.runs[since.number :] if name in run.versions_written]
    changes = {change.run_id for change in state.changes if change.version > version}
    if state.version - version >= RECENT_COMMITS or changes != {run.run_id for run in writers}:
        return None
    if not all(run.changes[name] == APPEND and FIRST_INSTANT in run.remembered for run in writers):
        return None
    return min((int(run.remembered[FIRST_INSTANT]) for run in writers), default=None)


def _settings_used(chain: list[Job], plan: Plan) -> dict[str, Any]:
    """The jobs' own settings, and the other settings that they declare in `Reads.settings`."""
    sections, settings = plan.jobs.sections, plan.settings
    used: dict[str, Any] = {
        job.name: settings[job.settings].model_dump(mode="json") for job in chain
    }
    for name in (name for job in chain for name in job.reads(settings).settings):
        if name == "seed":
            used[name] = settings.seed
        elif name in sections:
            used[name] = settings[sections[name]].model_dump(mode="json")
        else:
            job, key = name.split(".")
            used.setdefault(job, {})[key] = getattr(settings[sections[job]], key)
    return used


def _rows_stamp(lake: Lake, name: str, as_of: Run | None = None) -> tuple[str | None, int | None]:
    """A value that changes when a table's rows change, but not when its files are compacted."""
    writer = lake.writer_of(name, as_of)
    return writer.run_id if writer else None, lake.changed_from_outside(name)


def _file_stamp(path: str) -> str | None:
    """A file's SHA-256; or None if it cannot be read, which the job itself will then report."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
