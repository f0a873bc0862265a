"""Works out a text file's delimiter, header and title rows from its first lines.

A general sniffer has only the cells' types to go by, and takes the first row of text for a header.
This one knows the names that a header would hold, and that every row holds a time.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low
from typing import NamedTuple

from habitus.ingest.read.fields import plain
from habitus.ingest.read.formats.delimited import BLANK, WHITE_SPACE, count_digits, split_line
from habitus.ingest.read.limits import require_few_columns
from habitus.udfs.ingest.labels import NO_VALUE

_DELIMITERS = ("\t", ";", "|", ",", WHITE_SPACE)
_NUMBER_OR_TIME = re.compile(r"^[-+]?\d[\d.,eE+/-]*$|\d:\d\d|^\D{0,9}(\d\D{0,3}){7}")
_COMMENT = re.compile(r"(#|%|//)+(\s|$)")
_TITLE_ROWS = 30


class Layout(NamedTuple):
    """The fields of `Delimited` that `find_layout` works out.

    The columns of a file with no header are named 1, 2, 3, …
    """

    delimiter: str
    columns: tuple[str, ...]
    width: int
    min_width: int
    not_rows: frozenset[str]
    titles: int
    min_digits: int


@dataclass(frozen=True)
class _Reading:
    """The file's first lines, split by one candidate delimiter.

    The first `comments` of `rows` are comment lines, with their comment marks removed.
    """

    delimiter: str
    rows: list[list[str]]
    comments: int
    known_names: set[str]

    @cached_property
    def width(self) -> int:
        """The commonest number of fields in a row, preferring any number above one."""
        widths = Counter(map(len, self.rows[self.comments :] or self.rows))
        return max(widths, key=lambda width: (width > 1, widths[width], width))

    def names_in(self, row: list[str]) -> int:
        """How many known column names a row holds.

        A data row may hold a name by chance, so one or two count as 0 beside a number or a time.
        """
        count = len(set(map(plain, row)) & self.known_names)
        return count if count > 2 or not (count and _has_values(row)) else 0

    @cached_property
    def begins_with_header(self) -> bool:
        """Whether the first line is clearly a header: full width, with over two known names."""
        return self.names_in(self.rows[0]) > 2 and len(self.rows[0]) == self.width

    @cached_property
    def header(self) -> int | None:
        """The index of the header row, or None.

        It is the row with the most known names, or else the fullest row of plain words above the
        data.
        """
        if self.begins_with_header:
            return 0
        top = self.rows[: self.comments + _TITLE_ROWS]
        best = max(range(len(top)), key=lambda i: (self.names_in(top[i]), _filled(top[i]), -i))
        is_comment = best < self.comments
        if self.names_in(top[best]) and (1 if is_comment else 2) * len(top[best]) >= self.width:
            return best
        later = range(self.comments, len(top))
        first_data = next((i for i in later if self.is_data(i)), min(len(top), self.comments + 1))
        above = [
            i
            for i in range(self.comments, first_data)
            if _filled(top[i]) >= self.width - 1
            and all(top[i][1 : _without_empty_tail(top[i])])
            and not _has_values(top[i])
            and not self._is_like_the_rows(i)
        ]
        return max(above, key=lambda i: (_filled(top[i]), i), default=None)

    def _is_like_the_rows(self, at: int) -> bool:
        """Whether a line with no number or time is a data row all the same.

        It is if it has a word such as NULL, or repeats a value of a later row in the same column.
        """
        own = set(enumerate(self.rows[at]))
        below = (self.rows[i] for i in range(at + 1, len(self.rows)) if self.is_data(i))
        repeats = any(cell for row in below for _, cell in own.intersection(enumerate(row)))
        return repeats or any(cell in (*NO_VALUE, "\\N") for _, cell in own)

    def is_data(self, at: int) -> bool:
        """Whether row `at` is full width, is over half filled, and holds a number or a time."""
        row = self.rows[at]
        is_full = len(row) >= self.width and 2 * _filled(row) > self.width
        return at >= self.comments and is_full and _has_values(row)

    @property
    def merit(self) -> tuple[int, bool, bool, int, int]:
        """A sort key: the delimiter whose reading has the greatest merit is chosen."""
        names = 0 if self.header is None else self.names_in(self.rows[self.header])
        body = self.rows[self.comments :]
        regular = sum(len(row) == self.width for row in body)
        splits = self.width > 1 and 2 * sum(len(row) > 1 for row in body) > len(body)
        return names, splits, self.delimiter != WHITE_SPACE, regular, self.width


def _has_values(row: list[str]) -> bool:
    return any(map(_NUMBER_OR_TIME.search, row))


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _without_empty_tail(row: list[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def find_layout(
    head: list[str], known_names: set[str], delimiter: str | None, has_header: bool | None
) -> Layout | None:
    """The layout of a file that begins with the lines `head`; None if they are blank.

    `delimiter` and `has_header` are detected if None. If `has_header` is true, the header is the
    first line that is not blank.
    """
    lines = [line.strip(" ") for line in head if line.strip(BLANK)]
    if not lines:
        return None
    comments = next((i for i, line in enumerate(lines) if not _COMMENT.match(line)), len(lines))
    uncommented = [_COMMENT.sub("", line, count=1) for line in lines[:comments]] + lines[comments:]

    def reading(delimiter: str) -> _Reading:
        rows = [[cell.strip() for cell in split_line(line, delimiter)] for line in uncommented]
        return _Reading(delimiter, rows, comments, known_names)

    text = "".join(lines)
    counts = {each: text.count(each) for each in delimiter or _DELIMITERS}
    # Refuse lines with far too many delimiters now, as splitting them would take long.
    require_few_columns(max(counts.values()) // (10 * len(lines)))
    readings = []
    for each in delimiter or [each for each in counts if counts[each]] or ",":
        readings.append(reading(each))
        if readings[-1].begins_with_header:
            break
    best = max(readings, key=lambda each: each.merit)
    require_few_columns(best.width)
    header = best.header if has_header is None else 0 if has_header else None
    if header is None:
        columns = [str(position + 1) for position in range(best.width)]
        min_width = max(_without_empty_tail(row) for row in best.rows if len(row) == best.width)
        is_row = (
            at >= comments
            and (
                has_header is False
                or _has_values(row)
                or (len(row) == best.width and _filled(row) > 1)
            )
            for at, row in enumerate(best.rows)
        )
        titles = lines[: next((at for at, found in enumerate(is_row) if found), comments)]
    else:
        columns, min_width = best.rows[header], _without_empty_tail(best.rows[header])
        titles = [
            lines[at]
            for at in range(max(header, comments))
            if at != header and not best.is_data(at)
        ]
        require_few_columns(len(columns))
    digits = [count_digits(line) for at, line in enumerate(lines[:_TITLE_ROWS]) if best.is_data(at)]
    return Layout(
        best.delimiter,
        tuple(columns),
        max(best.width, min_width),
        min_width,
        frozenset(titles if header is None else [*titles, lines[header]]),
        # A guessed header with no known name may have been a row, so report it as skipped too.
        len(titles)
        + (has_header is None and header is not None and not best.names_in(best.rows[header])),
        median_low(digits or [0]) // 2,
    )
