"""Reads delimited text with pyarrow.csv, keeping bad lines as rows with a fault.

pyarrow lets a stray quote swallow the rows after it, and keeps nothing of a row of the wrong width.
So pyarrow gets only the regular lines: those that are one well-quoted row of the usual width. The
`csv` module gets the few others.
"""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from habitus.ingest.read.formats.base import Cells, Lines, Notice, Part
from habitus.ingest.read.limits import MAX_LINE, MAX_RECORD_LINES
from habitus.model.reasons import OPEN_QUOTE, WRONG_WIDTH
from habitus.native.shared.jit import Flags
from habitus.udfs.shared.arrow import joined_lines, numbers

WHITE_SPACE = " "
# A line with only these characters is blank. The last is Ctrl-Z, which ends old DOS files.
BLANK = " \t\"',;|\x1a"
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PADDED_NA = ["NA", " NA", "NA ", " NA "]


def split(lines: list[str], delimiter: str, *, strict: bool = False) -> Any:
    """A `csv` reader of these lines. A quoted field may span several."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    ended = (line + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)


def split_line(line: str, delimiter: str) -> list[str]:
    """The fields of one line. The last ends in a line break if its quote is never closed."""
    if '"' not in line:
        return line.split(None if delimiter == WHITE_SPACE else delimiter)
    [row] = split([line], delimiter)
    return list(row)


def count_digits(line: str) -> int:
    return len(line) - len(line.translate(_NO_DIGITS))


class _Record(NamedTuple):
    """A row parsed from irregular text, and the number of `lines` that it covers."""

    fields: list[str]
    fault: str | None
    lines: int


@dataclass(frozen=True, kw_only=True)
class Delimited(Lines):
    """The layout of a delimited text file.

    A row usually has `width` fields. It is faulty if it has fewer than `min_width`, or a value
    beyond the last of `columns`.
    """

    delimiter: str
    width: int
    min_width: int
    # Whether even an empty field beyond `width` is a fault, as it may be a comma in a URL.
    is_width_strict: bool
    # The title and header lines. They are skipped anywhere, as concatenated files repeat them.
    not_rows: frozenset[str]
    # How many lines above the rows are reported to the user as skipped.
    titles: int
    # A line with fewer digits cannot hold a time, so between quotes it is not taken for a row.
    min_digits: int
    # The text that an NA without quotes is read as: see `Missing.unquoted_na`.
    unquoted_na: str

    def read(
        self, stream: BinaryIO, wanted: Collection[int], part: Part, notice: Notice
    ) -> Iterator[Cells]:
        undecided = ""
        for block in self.blocks(stream, part):
            data = block.encode()
            count = notice.add_lines(data)
            while not undecided and (first := block[: block.find("\n")]) in self.not_rows:
                block, data, count = (
                    block[len(first) + 1 :],
                    data[len(first.encode()) + 1 :],
                    count - 1,
                )
            if not undecided and (cells := self._if_regular(block, data, count, wanted)):
                yield cells
            else:
                cells, undecided = self._line_by_line(undecided + block, wanted, is_last=False)
                yield cells
        notice.is_cut = bool(undecided) and part.end is not None
        if undecided:
            yield self._line_by_line(undecided, wanted, is_last=True)[0]

    def _if_regular(
        self, block: str, data: bytes, count: int, wanted: Collection[int]
    ) -> Cells | None:
        """The fast path: a block's cells if each of its `count` lines is regular, else None."""
        if (
            self.delimiter == WHITE_SPACE
            or ' "' in block
            or any(line in block for line in self.not_rows)
        ):
            return None
        surplus = range(len(self.columns), self.width)
        try:
            columns = self._parse(data, {*wanted, *surplus})
        except pa.ArrowInvalid:
            return None
        blank = np.ones(count, bool)
        for column in columns.values():
            if len(column) != count:  # A line is empty, or a quote has swallowed it.
                return None
            if blank.any():
                blank &= _is_empty(pc.utf8_ltrim(column, BLANK))
        if blank.any() or not all(_is_empty(columns[at]).all() for at in surplus):
            return None
        return Cells(columns, pa.nulls(count, pa.string()))

    def _parse(self, data: bytes, wanted: Collection[int]) -> dict[int, pa.Array]:
        """The wanted columns as text, parsed by pyarrow."""
        # Append an empty row. An unclosed quote swallows it, which leaves the result a row short.
        data += (self.delimiter * (self.width - 1) or '""').encode()
        names = [str(at) for at in range(self.width)]
        picked = [str(at) for at in wanted]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            read_options=pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            parse_options=pyarrow.csv.ParseOptions(delimiter=self.delimiter),
            convert_options=pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(picked, pa.string()),
                include_columns=picked,
                include_missing_columns=True,
                null_values=_PADDED_NA,
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return {
            at: column.combine_chunks()[:-1].fill_null(self.unquoted_na if at < self.width else "")
            for at, column in zip(wanted, table.columns, strict=True)
        }

    def _line_by_line(
        self, block: str, wanted: Collection[int], *, is_last: bool
    ) -> tuple[Cells, str]:
        """The slow path: the cells of a block that may have irregular lines, and leftover text.

        The leftover is the block's last lines, if they open a quote that may close in the next
        block. It is empty if `is_last`.
        """
        typed = pc.split_pattern(pa.array([block[:-1]]), "\n").flatten()
        lines = pc.utf8_trim(typed, " ")
        ignored = _is_empty(pc.utf8_ltrim(lines, BLANK + self.delimiter))
        ignored |= numbers(pc.is_in(lines, pa.array(self.not_rows, pa.string())))
        tidy, regular = self._regular_lines(lines)
        regular &= ~ignored
        odd: dict[int, _Record] = {}
        undecided, done = "", 0
        for start in np.flatnonzero(~regular & ~ignored).tolist():
            if start < done:
                continue
            if not (record := self._odd_record(typed, start, is_last=is_last)):
                regular[start:] = False
                undecided = "".join(line + "\n" for line in typed[start:].to_pylist())
                break
            odd[start], done = record, start + record.lines
            regular[start:done] = False
        parsed = self._parse(joined_lines(tidy.filter(regular)), wanted)
        order = np.argsort(np.concatenate([np.flatnonzero(regular), list(odd)]))
        rows = [record.fields for record in odd.values()]

        def in_order(of_regular: pa.Array, of_odd: list[str | None]) -> pa.Array:
            return pa.concat_arrays([of_regular, pa.array(of_odd, pa.string())]).take(order)

        columns = {
            at: in_order(parsed[at], [row[at] if at < len(row) else "" for row in rows])
            for at in wanted
        }
        fault = in_order(
            pa.nulls(regular.sum(), pa.string()), [each.fault for each in odd.values()]
        )
        spans_lines = (
            np.append(np.ones(regular.sum()), [each.lines for each in odd.values()])[order] > 1
        )
        return Cells(columns, fault, spans_lines=spans_lines), undecided

    def _regular_lines(self, lines: pa.Array) -> tuple[pa.Array, Flags]:
        """The lines with white-space delimiters collapsed for pyarrow, and which are regular."""
        delimiter, has_quote = re.escape(self.delimiter), pc.match_substring(lines, '"')
        if self.delimiter == WHITE_SPACE:
            words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines))
            lines = pc.if_else(has_quote, lines, pc.binary_join(words, WHITE_SPACE))
        regular, bare = np.ones(len(lines), bool), lines
        if has_quote.true_count:
            field = (
                f'(?:"(?:[^"]|"")*"|[^"{delimiter}]{"+" if self.delimiter == WHITE_SPACE else "*"})'
            )
            regular = numbers(pc.match_substring_regex(lines, f"^{field}(?:{delimiter}{field})*$"))
            bare = pc.replace_substring_regex(lines, '"[^"]*"', "")
        regular &= numbers(pc.count_substring(bare, self.delimiter)) == self.width - 1
        if (surplus := self.width - len(self.columns)) > 0:
            regular &= numbers(pc.ends_with(lines, self.delimiter * surplus))
        return lines, regular

    def _odd_record(self, lines: pa.Array, start: int, *, is_last: bool) -> _Record | None:
        """The record that begins on an irregular line.

        None if it opens a quote that may close in the next block.
        """
        line = lines[start].as_py().strip(" ")
        row, length = split_line(line, self.delimiter), 1
        if row and row[-1].endswith("\n"):
            ahead = lines[start : start + MAX_RECORD_LINES].to_pylist()
            reader = split(ahead, self.delimiter, strict=True)
            try:
                row, length = next(reader), reader.line_num
            except csv.Error:
                if not is_last and reader.line_num == len(ahead) < MAX_RECORD_LINES:
                    return None
            if length == 1 or not self._fits(row) or self._holds_rows(ahead[:length]):
                return _Record(split_line(line.replace('"', ""), self.delimiter), OPEN_QUOTE, 1)
        if '"NA"' not in line:
            row = [self.unquoted_na if cell.strip() == "NA" else cell for cell in row]
        return _Record(row, None if self._fits(row) else WRONG_WIDTH, length)

    def _fits(self, row: list[str]) -> bool:
        too_wide = any(map(str.strip, row[len(self.columns) :])) or (
            self.is_width_strict and len(row) > self.width
        )
        return len(row) >= self.min_width and not too_wide

    def _holds_rows(self, lines: list[str]) -> bool:
        """Whether the lines between two quotes look like rows, so that the quotes are strays."""

        def is_row(line: str) -> bool:
            width = len(line.split(None if self.delimiter == WHITE_SPACE else self.delimiter))
            return width >= self.min_width and count_digits(line) >= self.min_digits

        # Skip an inner line that has a quote: it ends one field of the record and begins another.
        enclosed = (line for line in lines[1:-1] if '"' not in line.replace('""', ""))
        return any(map(is_row, enclosed)) or (is_row(lines[0]) and is_row(lines[-1]))


def _is_empty(texts: pa.Array) -> Flags:
    empty: Flags = numbers(pc.binary_length(texts)) == 0
    return empty
