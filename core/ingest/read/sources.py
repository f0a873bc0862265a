"""Finds the tables of rows behind the paths that a user gave, and how each is to be read."""

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from habitus.engine.base import Engine
from habitus.engine.files import Files
from habitus.ingest.options import Options
from habitus.ingest.read import limits
from habitus.ingest.read.formats.base import Format
from habitus.ingest.read.formats.objects import Objects
from habitus.ingest.read.formats.probing import NoRowsError, probe
from habitus.ingest.read.formats.tables import Typed
from habitus.ingest.read.formats.unpacking import (
    NOT_READ,
    SHEET,
    Member,
    Unpacker,
    explained,
    is_wanted,
)
from habitus.ingest.read.matching import Match, Matcher
from habitus.model.errors import HabitusError, NoInputError, missing_path
from habitus.model.paths import absolute, literal, without_file_scheme
from habitus.udfs.ingest.numbers import Decimals


class File(NamedTuple):
    path: str
    size: int
    is_remote: bool


@dataclass(frozen=True)
class Source:
    """One table of input rows: a file, a member of an archive, a sheet, or a DataFrame or table."""

    path: str
    format: Format
    match: Match
    file: File | None = None
    # The source's position among its file's members, and the layers of packing around it.
    member: int = 0
    packing: tuple[str, ...] = ()
    # The value of each column that comes from a partition folder, such as `day=2024-01-31`. These
    # columns are numbered after the format's own.
    constants: dict[str, str | None] = field(default_factory=dict)
    # The user of every row, where an option or the file's name gives it.
    user: str | None = None
    decimals: Decimals = Decimals.POINT

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.format.columns, *self.constants)

    @property
    def stored_positions(self) -> list[int]:
        """The positions of the needed columns that are in the file itself, not in folder names."""
        return [at for at in self.match.positions if at < len(self.format.columns)]


def attributes_of(sources: Iterable[Source]) -> list[str]:
    """The attributes that any of these tables of users has."""
    return list(dict.fromkeys(name for source in sources for name in source.match.attributes))


@dataclass
class Found:
    """What was found under some paths: sources, Delta tables, and skipped or blank files."""

    sources: list[Source] = field(default_factory=list)
    delta_tables: list[str] = field(default_factory=list)
    not_read: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    # Why files were skipped as holding no table. The first is raised if no source is left.
    objections: list[HabitusError] = field(default_factory=list)

    def add(self, other: Found) -> None:
        for name, items in vars(other).items():
            getattr(self, name).extend(items)


def find_sources(engine: Engine, paths: Iterable[str], matcher: Matcher, options: Options) -> Found:
    """List the files under the paths, and detect each one's format and columns.

    `--files` filters the files of folders and globs. A file that is named directly is always read.
    """
    found, seen = Found(), set[str]()
    for given in paths:
        path = absolute(given)
        store = engine.files_at(path)
        # A name with brackets means itself where it exists, and is a glob otherwise.
        files = store.list_files(literal(path))
        is_file = files == [without_file_scheme(path)]
        if files is not None and not is_file and store.has_delta_log(path):
            found.delta_tables.append(path)
            continue
        if files is None and literal(path) != path:
            files = store.list_files(path)
        if files is None:
            raise missing_path(given)
        if not is_file:
            files = _chosen(files, given, store.hidden_files(path), options.files, found)
        if len(seen) + len(files) > limits.MAX_FILES:
            raise HabitusError(
                f"The input has more than {limits.MAX_FILES:,} files; ingest it a folder at a time."
            )
        opened = partial(within_file, store, without_file_scheme(path), matcher, options)
        with ThreadPoolExecutor(store.opened_at_once) as pool:
            within = list(pool.map(opened, sorted(set(files) - seen)))
        _require_no_delta(store, (source for each in within for source in each.sources))
        if is_file and within and within[0].objections and not within[0].sources:
            raise within[0].objections[0]
        for each in within:
            found.add(each)
        seen.update(files)
    if found.objections and not (found.sources or found.delta_tables):
        raise found.objections[0]
    return _of_one_kind(found, options)


def _chosen(
    files: list[str], given: str, hidden: list[str], pattern: str | None, found: Found
) -> list[str]:
    """The files of a folder or glob that are to be read. The rest are added to `found.not_read`."""
    chosen = [file for file in files if is_wanted(file, pattern)]
    found.not_read += [*hidden, *sorted(set(files) - set(chosen))]
    if not chosen:
        raise NoInputError(
            f"{given} holds no data file{f' like {pattern}' if pattern else ''}; in a folder, "
            "names that start with a dot or an underscore are not read."
        )
    return chosen


def within_file(store: Files, root: str, matcher: Matcher, options: Options, path: str) -> Found:
    """The sources in one file. `root` is the path that the user gave, under which it was found."""
    found = Found()
    with explained(path, options.encoding), store.open(path) as stream:
        file = File(path, stream.seek(0, 2), store.is_remote)
        stream.seek(0)
        for at, member in enumerate(Unpacker(file.size, options.files).members(path, stream)):
            if member.kind == NOT_READ:
                found.not_read.append(member.path)
                continue
            with explained(member.path, options.encoding):
                try:
                    source = _source(file, at, member, root, matcher, options)
                except NoRowsError as objection:
                    found.not_read.append(member.path)
                    found.objections.append(HabitusError(f"{member.path} {objection}"))
                    continue
            if source:
                found.sources.append(source)
            else:
                found.blank.append(member.path)
    return found


def _source(
    file: File, at: int, member: Member, root: str, matcher: Matcher, options: Options
) -> Source | None:
    if not (form := probe(member, matcher, options)):
        return None
    constants = _folder_values(root, member.path) if isinstance(form, Typed) else {}
    constants = {name: value for name, value in constants.items() if name not in form.columns}
    columns = (*form.columns, *constants)
    try:
        match = matched(form, columns, member.path, matcher)
    except HabitusError as mismatch:
        needed = "user" if matcher.kind == "users" else "time"
        # A workbook often has notes, or a list of places, beside its rows.
        if member.kind == SHEET and not matcher.find(columns).fields.keys() & {needed}:
            raise NoRowsError(f"holds no {matcher.kind}. {mismatch}") from None
        raise
    return Source(member.path, form, match, file, at, member.packing, constants)


def matched(form: Format, columns: tuple[str, ...], path: str, matcher: Matcher) -> Match:
    """Match columns to fields, and raise on a problem unless the format is one of `Objects`.

    Those are checked after reading, when all their keys are known.
    """
    if isinstance(form, Objects):
        return matcher.find(columns)
    return matcher.match(columns, path, geometry=form.geometry if isinstance(form, Typed) else None)


def _folder_values(root: str, path: str) -> dict[str, str | None]:
    """The names and values in a path's partition folders (`name=value`) below `root`."""
    pairs = re.findall(r"/([^/=]+)=([^/]*)(?=/)", path.removeprefix(root))
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, value in (pairs if path.startswith(root) else [])
    }


def _require_no_delta(store: Files, sources: Iterator[Source]) -> None:
    """Raise if a Parquet file belongs to a Delta table, as it may hold deleted rows."""
    parquet = (each.path for each in sources if isinstance(each.format, Typed) and not each.packing)
    for folder in {re.sub(r"(/[^/]+=[^/]*)*/[^/]+$", "", path) for path in parquet}:
        if store.has_delta_log(folder):
            raise HabitusError(f"{folder} is a Delta table; give it as a path of its own.")


def _of_one_kind(found: Found, options: Options) -> Found:
    """Keep the sources of one kind of rows, fixes or visits, as a lake holds only one kind.

    A Google Takeout holds both, as well as unrelated JSON. What is dropped goes to `not_read`.
    """
    kinds = {source.format.rows for source in found.sources} - {None}
    if not kinds:
        return found
    if len(kinds) > 1 and not options.rows:
        raise HabitusError(
            "The input holds both GPS fixes and the visits that were found in them; choose with "
            "--rows fixes or --rows visits."
        )
    wanted = options.rows or min(map(str, kinds))
    if wanted not in kinds:
        path, held = next(
            (each.path, each.format.rows) for each in found.sources if each.format.rows
        )
        raise HabitusError(
            f"{path} holds {held}, not {wanted}; ingest it with --rows {held}, into another lake."
        )

    def fits(source: Source) -> bool:
        is_other_json = isinstance(source.format, Objects) and "time" not in source.match.fields
        return source.format.rows == wanted or not (source.format.rows or is_other_json)

    found.not_read += [source.path for source in found.sources if not fits(source)]
    found.sources = list(filter(fits, found.sources))
    return found
