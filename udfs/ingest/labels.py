"""Ids and labels as text, whatever type they came in, and the values that mean "none"."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.udfs.ingest.signs import Sign, Signs
from habitus.udfs.shared.arrow import numbers, text_bytes

PADDING = " \t\n\0\xa0"
# What pandas makes of a whole number in a column that has a gap.
WHOLE_FLOAT = r"^(-?(?:0|[1-9][0-9]*))\.0$"
# A long number that a spreadsheet has rounded, such as 6.33597E+15.
ROUNDED = r"^-?\d([.,]\d+)?[eE]\+\d+$"
# R writes the id 100000 as 1e+05, which looks rounded but is exact.
_ROUND_NUMBER = r"^-?\d(\.\d\d?)?e\+(0\d|1[0-4])$"
# An id such as -1 or -999, which often marks a missing value.
MARKER = r"^-(\d|9+)$"
# What an NA without quotes is read as in delimited text, to tell it from the label "NA".
UNQUOTED_NA = "\x1fNA"
# What programs write for a missing label, and what people write for a missing time or number.
_NO_LABEL = ("NULL", "null", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "None", UNQUOTED_NA)
_NO_VALUE = ("NULL", "NaN", "N/A", "#N/A", "<NA>", "None", "NA", "NaT", "-", UNQUOTED_NA)
NO_VALUE = tuple(
    {form(word) for word in _NO_VALUE for form in (str, str.lower, str.upper, str.title)}
)


def is_numeric(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_binary(kind: pa.DataType) -> bool:
    return "binary" in str(kind) and not pa.types.is_nested(kind)


def holds(texts: pa.Array, *parts: bytes) -> bool:
    """Whether the column's bytes contain any of `parts`: a quick test before a search by row.

    A match may span two texts, so only False is certain.
    """
    data, bounds = text_bytes(texts)
    whole = data[bounds[0] : bounds[-1]].tobytes()
    return any(part in whole for part in parts)


def without(texts: pa.Array, rows: pa.BooleanArray) -> pa.Array:
    """The column with null wherever `rows` is true."""
    return pc.if_else(rows, None, texts) if rows.true_count else texts


def as_text(column: pa.Array) -> pa.Array:
    """A column of any type as text. Nested values become JSON, and non-UTF-8 bytes become hex."""
    if pa.types.is_floating(column.type):
        return _floats_as_text(column)
    if is_binary(column.type):
        return pa.array(map(_bytes_as_text, column.to_pylist()), pa.string())
    if pa.types.is_nested(column.type):
        texts = (json.dumps(value, ensure_ascii=False, default=str) for value in column.to_pylist())
        return without(pa.array(texts, pa.string()), column.is_null())
    return column.cast(pa.string())


def _floats_as_text(column: pa.Array) -> pa.Array:
    """Floats as text, with 7.0 as 7. A float too large to be exact is written like `ROUNDED`."""
    values = numbers(column)
    is_rounded = np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1)
    is_whole = (np.floor(values) == values) & ~is_rounded
    texts = pa.array(np.where(is_whole, values, 0).astype(np.int64), mask=~is_whole).cast(
        pa.string()
    )
    others = ~is_whole & ~np.isnan(values)
    written = (
        f"{v:E}" if rounded else str(v)
        for v, rounded in zip(values[others], is_rounded[others], strict=True)
    )
    return pc.replace_with_mask(texts, pa.array(others), pa.array(written, pa.string()))


def _bytes_as_text(value: bytes | None) -> str | None:
    try:
        return None if value is None else value.decode()
    except UnicodeError:
        return value.hex().upper() if value else None


def tidy(column: pa.Array, form: str = "NFC") -> pa.Array:
    """The column as trimmed text in the Unicode normal form `form`. Empty text becomes null.

    So does a backslash and N, which is how database dumps write null.
    """
    texts = as_text(column)
    data, bounds = text_bytes(texts)
    if bounds[0] == bounds[-1]:
        return pa.nulls(len(texts), pa.string())
    if data[bounds[0] : bounds[-1]].max() > 127:
        texts = pc.utf8_trim(pc.utf8_normalize(texts, form), PADDING)
    elif min(data.take(ends, mode="clip").min() for ends in (bounds[:-1], bounds[1:] - 1)) <= 32:
        texts = pc.utf8_trim(texts, PADDING)
    return without(texts, is_one_of(texts, ("", "\\N")))


def is_one_of(texts: pa.Array, words: Sequence[str]) -> pa.BooleanArray:
    """`pc.is_in`, with a shortcut for when no text has the first byte of any word."""
    data, bounds = text_bytes(texts)
    if len(data) and (np.diff(bounds) > 0).all():
        begins_alike = np.zeros(256, bool)
        begins_alike[[word.encode()[0] for word in words if word]] = True
        if not begins_alike.take(data.take(bounds[:-1])).any():
            return pa.repeat(False, len(texts))
    return pc.is_in(texts, pa.array(words, pa.string()))


def without_point_zero(ids: pa.Array) -> pa.Array:
    """The ids with a trailing .0 removed from whole numbers, so that 7.0 is the id 7."""
    return pc.replace_substring_regex(ids, WHOLE_FLOAT, r"\1") if holds(ids, b".0") else ids


@dataclass(frozen=True)
class Missing:
    """Turns missing values into null. `stated` holds the values of `--missing`.

    `--missing ''` turns off the built-in rules, so that NULL, -1 and the like are kept as ids.
    """

    stated: Sequence[str]

    @property
    def is_literal(self) -> bool:
        """Whether `--missing ''` was given."""
        return "" in self.stated

    @property
    def unquoted_na(self) -> str:
        """The text that an NA without quotes is read as. In quotes, NA is an ordinary label."""
        return "NA" if self.is_literal or "NA" in self.stated else UNQUOTED_NA

    def stated_in(self, column: pa.Array) -> pa.BooleanArray:
        """Which values are among those of `--missing`. A stated -1 matches -1.0 too."""
        words = [form for word in self.stated if word for form in (word, f"{word}.0")]
        return is_one_of(tidy(column), words)

    def label(self, column: pa.Array, signs: Signs) -> pa.Array:
        """The column as `tidy` text, with null for words such as NULL and NaN."""
        texts = tidy(column)
        if self.is_literal:
            return texts
        is_word = is_one_of(texts, _NO_LABEL)
        signs.mark(Sign.MISSING_WORD, is_word)
        return without(texts, is_word)

    def id(self, column: pa.Array, signs: Signs, *, of_user: bool) -> pa.Array:
        """`label` for a user or place id. Reads 7.0 as 7, and marks rounded and negative ids."""
        typed = self.label(column, signs)
        ids = without_point_zero(typed)
        if ids is not typed:
            signs.mark(Sign.FLOAT_ID, pc.not_equal(ids, typed))
        if holds(ids, b"+"):
            looks_rounded, is_exact = (
                pc.match_substring_regex(ids, each) for each in (ROUNDED, _ROUND_NUMBER)
            )
            signs.mark(Sign.ROUNDED_ID, pc.and_not(looks_rounded, is_exact))
        if not self.is_literal and holds(ids, b"-") and pc.starts_with(ids, "-").true_count:
            is_marker = pc.match_substring_regex(ids, MARKER)
            is_other = pc.and_not(pc.starts_with(ids, "-"), is_marker)
            signs.mark(Sign.MARKER_USER if of_user else Sign.MARKER_PLACE, is_marker)
            signs.mark(Sign.NEGATIVE_USER if of_user else Sign.NEGATIVE_PLACE, is_other)
        return ids


def joined(parts: list[pa.Array]) -> pa.Array:
    """One id from several, as in 5001+101. It is null where any part is."""
    escaped = (pc.replace_substring(part, "+", "%2B") for part in parts)
    return pc.binary_join_element_wise(*escaped, "+") if parts[1:] else parts[0]
