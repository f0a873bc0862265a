"""Works out a text file's delimiter, header and title rows from its first lines."""

import re
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from habitus.ingest.read.fields import plain
from habitus.udfs.ingest.lines import JSON, Layout, json_object, split

_DELIMITERS = ("\t", ";", "|", ",", " ")
_NUMBER_OR_TIME = re.compile(r"^[-+]?\d[\d.,eE+/-]*$|\d:\d\d")
_TITLE_ROWS = 30


@dataclass(frozen=True)
class _Reading:
    """The first lines, split by one delimiter."""

    delimiter: str
    rows: list[list[str]]
    known_names: set[str]

    @property
    def width(self) -> int:
        widths = Counter(len(row) for row in self.rows)
        return max(widths, key=lambda width: (width > 1, widths[width], width))

    def names_in(self, row: list[str]) -> int:
        """How many columns a row would name as a header. A data row may hold one name by chance."""
        count = len({plain(cell) for cell in row} & self.known_names)
        return count if count > 2 or not _has_values(row) else 0

    @property
    def header(self) -> int | None:
        top = self.rows[:_TITLE_ROWS]
        best = max(range(len(top)), key=lambda i: (self.names_in(top[i]), _filled(top[i]), -i))
        if self.names_in(top[best]) and 2 * len(top[best]) >= self.width:
            return best
        first_data = next((i for i, row in enumerate(top) if self.is_data(row)), min(len(top), 1))
        above = [
            i
            for i in range(first_data)
            if _filled(top[i]) >= self.width - 1
            and all(top[i][1 : _without_empty_tail(top[i])])
            and not _has_values(top[i])
        ]
        return max(above, key=lambda i: (_filled(top[i]), i), default=None)

    def is_data(self, row: list[str]) -> bool:
        return _has_values(row) and len(row) >= self.width and 2 * _filled(row) > self.width

    @property
    def merit(self) -> tuple[int, bool, bool, int, int]:
        header = self.header
        names = 0 if header is None else self.names_in(self.rows[header])
        regular = sum(len(row) == self.width for row in self.rows)
        splits = self.width > 1 and 2 * sum(len(row) > 1 for row in self.rows) > len(self.rows)
        return names, splits, self.delimiter != " ", regular, self.width


def _has_values(row: list[str]) -> bool:
    return any(map(_NUMBER_OR_TIME.search, row))


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _without_empty_tail(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell), default=0)


def sniff(head: list[str], known_names: set[str], skip_lines: int = 0) -> Layout | None:
    """The layout of a file that begins with these lines, with no fields yet; None if blank."""
    skipped, lines = (
        head[:skip_lines],
        [line for line in head[skip_lines:] if line.strip(' \t",;|')],
    )
    if not lines:
        return None
    objects = list(filter(None, map(json_object, lines)))
    if 2 * len(objects) >= len(lines):
        keys = dict.fromkeys(key for each in objects for key in each)
        return Layout(JSON, tuple(keys), 0, tuple(skipped), {})

    def reading(delimiter: str) -> _Reading:
        rows = split(pa.array(lines), delimiter)[0].to_pylist()
        return _Reading(delimiter, [[cell.strip() for cell in row] for row in rows], known_names)

    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
    best = max(map(reading, present or ","), key=lambda each: each.merit)
    header = best.header
    if header is None:
        columns = [str(position + 1) for position in range(best.width)]
        min_width = max(_without_empty_tail(row) for row in best.rows if len(row) == best.width)
        is_row = (
            _has_values(row) or (len(row) == best.width and _filled(row) > 1) for row in best.rows
        )
        above = next((i for i, found in enumerate(is_row) if found), 0)
        skipped += lines[:above]
    else:
        columns = best.rows[header]
        min_width = _without_empty_tail(columns)
        skipped += [lines[i] for i in range(header) if not best.is_data(best.rows[i])] + [
            lines[header]
        ]
    return Layout(
        best.delimiter, tuple(columns), min_width, tuple(skipped), {}, max(best.width, len(columns))
    )
