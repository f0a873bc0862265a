"""Turns the bytes or Arrow batches of sources into batches of records: `schemas.written`."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import groupby
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from habitus.engine.arrow_udfs import Batches, map_batches
from habitus.ingest import schemas
from habitus.ingest.options import Options
from habitus.ingest.read.fields import plain
from habitus.ingest.read.formats.base import Cells, Lines, Notice, Part, part_of
from habitus.ingest.read.formats.unpacking import Unpacker, explained
from habitus.ingest.read.sources import Source, attributes_of
from habitus.model.errors import HabitusError
from habitus.model.reasons import LEFT_OUT_WHEN_READ, NOT_KEPT
from habitus.udfs.ingest.labels import UNQUOTED_NA, tidy
from habitus.udfs.ingest.pseudonyms import Pseudonyms
from habitus.udfs.ingest.records import Style, Values
from habitus.udfs.ingest.signs import Sign, Signs
from habitus.udfs.shared.arrow import numbers
from habitus.udfs.shared.gathering import gathered

# A row in which this column is not null is not a record: it carries a `Notice`, as JSON.
NOTICE = "notice"

# Takes a source's number, and returns a new notice in which to record one part of that source.
NewNotice = Callable[[int], Notice]
# Batches of cells, each with the number of its source.
NumberedCells = Iterator[tuple[int, Cells]]


class Piece(NamedTuple):
    """What one task reads at a time: a part of a file, or a whole file with all its members.

    `sources` holds the numbers of the sources in it.
    """

    sources: tuple[int, ...]
    part: Part = Part()


@dataclass(frozen=True)
class Decoder:
    """Reads `sources`, keyed by number, into records. `fields` are those of the whole input."""

    sources: Mapping[int, Source]
    options: Options
    fields: frozenset[str]

    @cached_property
    def attributes(self) -> list[str]:
        return attributes_of(self.sources.values())

    @cached_property
    def schema(self) -> pa.Schema:
        return schemas.written(self.fields).append(pa.field(NOTICE, pa.string()))

    def decode(
        self, frame: DataFrame, read: Callable[[Batches, NewNotice], NumberedCells]
    ) -> DataFrame:
        """Run `records` on each partition of `frame`; `read` turns its batches into cells."""
        schema = from_arrow_schema(self.schema)
        return map_batches(
            frame, lambda batches: self.records(partial(read, iter(batches))), schema
        )

    def records(self, read: Callable[[NewNotice], NumberedCells]) -> Batches:
        """Batches of records from the cells that `read` yields, then one batch of notices.

        A `HabitusError` stops the reading. Its message travels to the driver in the last notice.
        """
        notices: list[tuple[int, Notice]] = []

        def new_notice(number: int) -> Notice:
            notices.append((number, Notice()))
            return notices[-1][1]

        by_field = ((self.sources[at], self._by_field(at, cells)) for at, cells in read(new_notice))
        pseudonyms = Pseudonyms(self.options.key) if self.options.key else None
        try:
            # Thousands of short files are read together, as each batch has a fixed cost.
            for (style, _), alike in groupby(
                by_field, lambda each: (_style(each[0]), each[1].schema)
            ):
                for batch in gathered(batch for _, batch in alike):
                    for records in self._records(batch, Values(self.options, self.fields, style)):
                        yield self._hidden(records, pseudonyms) if pseudonyms else records
        except HabitusError as refusal:
            notices[-1][1].refusal = str(refusal)
        texts = pa.array([json.dumps(asdict(notice)) for _, notice in notices], pa.string())
        yield self._complete(
            {"source": pa.array([at for at, _ in notices], pa.int32()), NOTICE: texts}
        )

    def cells_of_file(
        self, piece: Piece, open_file: Callable[[str], io.BufferedReader], new_notice: NewNotice
    ) -> NumberedCells:
        """Open the piece's file, unpack it if needed, and yield the cells of its sources."""
        first, encoding = self.sources[piece.sources[0]], self.options.encoding
        notice, members = (
            new_notice(piece.sources[0]),
            {self.sources[at].member: at for at in piece.sources},
        )
        assert first.file
        with explained(first.file.path, encoding), open_file(first.file.path) as stream:
            if not first.packing:
                own = part_of(stream, piece.part) if isinstance(first.format, Lines) else stream
                yield from self.cells_of(piece.sources[0], own, piece.part, notice)
                return
            for at, member in enumerate(
                Unpacker(first.file.size, self.options.files).members(first.file.path, stream)
            ):
                if at in members:
                    yield from self.cells_of(
                        members[at], member.stream, Part(), new_notice(members[at])
                    )

    def cells_of(self, number: int, stream: BinaryIO, part: Part, notice: Notice) -> NumberedCells:
        source = self.sources[number]
        with explained(source.path, self.options.encoding):
            for cells in source.format.read(stream, source.stored_positions, part, notice):
                yield number, cells

    def _by_field(self, number: int, cells: Cells) -> pa.RecordBatch:
        """The cells in columns named for their field, plus source, signs, fault and line.

        A field that is joined from several columns has one for each: `user 0`, `user 1` and so on.
        A column that `--keep` tests is named `keep NAME`.
        """
        source, size = self.sources[number], len(cells.fault)

        def column(at: int) -> pa.Array:
            if at in cells.columns:
                return cells.columns[at]
            return pa.repeat(pa.scalar(source.constants[source.columns[at]], pa.string()), size)

        signs = Signs(size)
        signs.bits |= 0 if "activity" in source.match.fields else Sign.UNTYPED
        if cells.spans_lines is not None:
            signs.mark(Sign.SPANS_LINES, cells.spans_lines)
        columns = {
            "source": np.full(size, number, np.int32),
            "signs": signs.bits,
            "fault": cells.fault,
            "line": pa.nulls(size, pa.string()) if cells.line is None else cells.line,
        }
        for field, positions in source.match.fields.items():
            columns |= {f"{field} {part}": column(at) for part, at in enumerate(positions)}
        if source.user:
            columns[f"{self.options.user_field} 0"] = pa.repeat(source.user, size)
        for part, name in enumerate(self.attributes):
            at = source.match.attributes.get(name)
            columns[f"attributes {part}"] = (
                pa.nulls(size, pa.string()) if at is None else column(at)
            )
        columns |= {f"keep {name}": column(at) for name, at in source.match.kept_by.items()}
        return pa.record_batch(columns)

    def _records(self, rows: pa.RecordBatch, values: Values) -> Batches:
        """Parse a batch from `_by_field` into records.

        A row that is left out keeps only its source and the reason. A journey with an exit gives
        two records: the entry, then the exit.
        """
        fault = rows["fault"]
        for name, patterns in self.options.keep.items():
            if f"keep {name}" in rows.column_names:
                fault = pc.coalesce(
                    fault, pc.if_else(_matches(rows[f"keep {name}"], patterns), None, NOT_KEPT)
                )
        if (
            fault.null_count < len(fault)
            and (left_out := pc.is_in(fault, pa.array(LEFT_OUT_WHEN_READ))).true_count
        ):
            yield self._complete(
                {"source": rows["source"].filter(left_out), "fault": fault.filter(left_out)}
            )
            rows = rows.filter(pc.invert(left_out))
        if not len(rows):
            return
        entries = self._with_values(rows, values.of_rows)
        if "exit_time 0" not in rows.column_names:
            yield entries
            return
        has_exit = np.flatnonzero(values.has_exit(_cells(rows)) & numbers(rows["fault"].is_null()))
        both = (
            [entries, self._with_values(rows.take(has_exit), values.of_exits)]
            if len(has_exit)
            else [entries]
        )
        yield pa.concat_batches(both).take(
            np.argsort(np.append(np.arange(len(rows)), has_exit), kind="stable")
        )

    def _with_values(
        self, rows: pa.RecordBatch, read: Callable[..., dict[str, pa.Array]]
    ) -> pa.RecordBatch:
        signs = Signs(len(rows))
        signs.bits |= numbers(rows["signs"])
        columns = read(_cells(rows), signs)
        # Clear the signs of rows that did not split properly, so that they sway no decision.
        columns["signs"] = pa.array(signs.bits * numbers(rows["fault"].is_null()))
        return self._complete(columns | {name: rows[name] for name in ("source", "fault", "line")})

    def _hidden(self, records: pa.RecordBatch, pseudonyms: Pseudonyms) -> pa.RecordBatch:
        """The records with pseudonyms in place of user ids."""
        return self._complete(
            pseudonyms.hide(dict(zip(self.schema.names, records.columns, strict=True)))
        )

    def _complete(self, columns: dict[str, pa.Array]) -> pa.RecordBatch:
        """A batch with the full schema. Absent columns are null, and absent signs are 0."""
        size = len(columns["source"])
        columns.setdefault("signs", pa.array(np.zeros(size, np.int64)))
        found = [
            columns[each.name] if each.name in columns else pa.nulls(size, each.type)
            for each in self.schema
        ]
        return pa.record_batch(found, self.schema)


def _style(source: Source) -> Style:
    """How a source writes its values, from its decimal mark and the names of its columns."""
    named = {field: source.columns[own[0]] for field, own in source.match.fields.items()}
    scaled = (field for field in ("lat", "exit_lat") if plain(named.get(field, "")).endswith("e7"))
    # `utc_offset_s` is the column that habitus itself exports, and is in seconds.
    return Style(
        source.decimals, frozenset(scaled), 1 if named.get("offset") == "utc_offset_s" else None
    )


def _cells(rows: pa.RecordBatch) -> dict[str, list[pa.Array]]:
    """Group the columns from `Decoder._by_field` by field."""
    cells: dict[str, list[pa.Array]] = {}
    for name in rows.column_names:
        field, _, part = name.partition(" ")
        if part and field != "keep":
            cells.setdefault(field, []).append(rows[name])
    return cells


def _matches(column: pa.Array, patterns: Iterable[str]) -> pa.BooleanArray:
    """Whether each value matches all the patterns in full. Each distinct one is tried once."""
    encoded = (
        pc.replace_substring(tidy(column), UNQUOTED_NA, "NA").fill_null("").dictionary_encode()
    )
    fits = (
        all(re.fullmatch(pattern, value) for pattern in patterns)
        for value in encoded.dictionary.to_pylist()
    )
    return pa.array(fits, pa.bool_()).take(encoded.indices)
