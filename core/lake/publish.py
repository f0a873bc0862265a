"""`habitus publish`: writes the shareable tables to a folder, with a data dictionary."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from habitus import __version__
from habitus.lake.export import drafting, write_pieces
from habitus.lake.lake import Lake
from habitus.lake.sharing import Sharing, shareable_settings
from habitus.model.errors import BusyLakeError, HabitusError
from habitus.model.selection import in_slice
from habitus.model.wording import counted

log = logging.getLogger("habitus")

_MANIFEST, _DICTIONARY = "publication.json", "dictionary.csv"
_FORMS = (".csv", ".parquet")


class Published(NamedTuple):
    """For one table: the number of rows written, the number withheld, and the columns written."""

    rows: int
    left_out: int
    columns: list[str]


def publish(lake: Lake, out: Path, min_people: int, scope: str | None) -> list[str]:
    """Fill a new folder, or replace an earlier publication. Returns the lines to print."""
    lake.require_runs()
    lake.catalog.require_slice(scope)
    sharing, earlier = Sharing(lake, min_people, scope), _earlier_files(out)
    names = [
        name
        for name in lake.catalog.names_in(scope)
        if sharing.table(name).people.is_shareable and lake.writer_of(in_slice(scope, name))
    ]
    if not names:
        raise HabitusError("The lake has no results to publish; run `habitus run` first.")
    obstacles = {name: why for name in names if (why := _obstacle(sharing, name))}
    with drafting(out, out) as draft:
        written = {name: _write(sharing, name, draft) for name in names if name not in obstacles}
        _describe(sharing, written, draft)
        if not lake.is_current():
            raise BusyLakeError(lake.root)
        for file in earlier:
            file.unlink()
        for file in [*draft.iterdir()]:
            file.replace(out / file.name)
    rows = counted(sum(each.rows for each in written.values()), "row")
    left_out = counted(sum(each.left_out for each in written.values()), "row")
    return [
        f"Wrote {counted(len(written), 'table')} of {rows} to {out}, as CSV and Parquet.",
        f"Left out {left_out} that cover fewer than {min_people} people or name a private home; "
        f"{_MANIFEST} counts them for each table.",
        *(
            f"Left out {name}, as {why}; `habitus run` renews it."
            for name, why in obstacles.items()
        ),
    ]


def _obstacle(sharing: Sharing, name: str) -> str | None:
    """Why a table cannot be published now, or None if it can.

    Besides the reasons of `Sharing.obstacle`, a summary may still count a forgotten person.
    """
    lake, stored = sharing.lake, sharing.table(name).name
    run = lake.last_run(str(lake.catalog.job_of(stored)))
    is_scrubbed = bool(run and not run.fingerprint)
    if sharing.lacks_homes_for(name):
        return "it names places, and the lake's private homes have not been found yet"
    return sharing.obstacle(name) or ("it is older than a `forget`" if is_scrubbed else None)


def _earlier_files(out: Path) -> list[Path]:
    """The files of an earlier publication in `out`. A folder with other files is an error."""
    present = [path for path in out.glob("*") if not path.name.startswith(".")]
    try:
        tables = json.loads((out / _MANIFEST).read_bytes())["tables"] if present else []
    except OSError, ValueError, LookupError, TypeError:
        tables = None
    own = {_MANIFEST, _DICTIONARY, *(f"{name}{form}" for name in tables or [] for form in _FORMS)}
    if tables is None or any(path.name not in own for path in present):
        raise HabitusError(f"{out} holds other files; give --out a new or empty folder.")
    return present


def _write(sharing: Sharing, name: str, folder: Path) -> Published:
    log.info("Writing %s", name)
    lake, table = sharing.lake, sharing.table(name)
    total, columns = lake.count(table.name), list[str]()

    def pieces() -> Iterator[pa.Table]:
        for rows in lake.store.stream(table.name, sharing.sql(name), total):
            shared = sharing.screened(name, rows)
            columns[:] = shared.column_names
            yield shared

    for form in _FORMS:
        count = write_pieces(pieces(), folder / f"{name}{form}")
    return Published(count, total - count, columns)


def _describe(sharing: Sharing, written: dict[str, Published], folder: Path) -> None:
    """Write the data dictionary, and the manifest of tables and settings, into `folder`."""
    lake, tables = sharing.lake, {name: sharing.table(name) for name in written}
    dictionary = [
        {"table": name, "column": column.name, "type": column.type, "meaning": column.comment}
        for name, table in tables.items()
        for column in table.columns
        if column.name in written[name].columns
    ]
    write_pieces(iter([pa.Table.from_pylist(dictionary)]), folder / _DICTIONARY)
    entries: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    for name, table in tables.items():
        entries[name] = {
            "about": table.comment,
            "rows": written[name].rows,
            "left_out": written[name].left_out,
        }
        if run := lake.last_run(str(lake.catalog.job_of(table.name))):
            settings[run.job] = shareable_settings(run)
            entries[name] |= {
                "job": run.job,
                "covers": run.selection.describe(with_predicate=False) or "all the data",
                "outdated": lake.is_outdated(run),
            }
    manifest = {
        "habitus": __version__,
        "min_people": sharing.min_people,
        "slice": sharing.scope,
        "tables": entries,
        "settings": settings,
    }
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")
