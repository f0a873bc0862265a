"""Records with named values: JSON lines, and JSON documents that hold an array of them."""

import codecs
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from habitus.ingest.read import limits
from habitus.ingest.read.fields import plain
from habitus.ingest.read.formats.base import (
    Cells,
    Format,
    Lines,
    Notice,
    Part,
    chunks_of,
    content_of,
    stream_of,
)
from habitus.ingest.read.formats.geometry import feature_values
from habitus.model.reasons import NOT_JSON

_RECORDS_AT_ONCE = 20_000
_AS_TYPED = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
# A bracket that leaves the nesting at this depth or less is taken for the edge of a record.
_RECORD_DEPTH = 2
_DEPTH_STEPS = np.zeros(256, np.int8)
_DEPTH_STEPS[list(b"[{")], _DEPTH_STEPS[list(b"]}")] = 1, -1


class Unfit(NamedTuple):
    """A record that is rejected or left out when read: the reason, and perhaps its text."""

    fault: str
    line: str | None = None


Record = dict[str, Any] | Unfit


@dataclass(frozen=True, kw_only=True)
class Objects(Format, ABC):
    """A format whose records are key-value objects.

    `columns` holds the keys of the file's first records, followed by any useful keys that an
    earlier reading of the whole file found (`Notice.late_keys`).
    """

    # The keys to report if they first appear late, without case or punctuation. None means all.
    known_names: frozenset[str] | None

    @abstractmethod
    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        """Each record's values, by keys such as `user.id`."""

    def read(
        self, stream: BinaryIO, wanted: Collection[int], part: Part, notice: Notice
    ) -> Iterator[Cells]:
        records = self.records(stream, part, notice)
        while some := list(islice(records, _RECORDS_AT_ONCE)):
            values = [each if isinstance(each, dict) else {} for each in some]
            new = set().union(*values).difference(self.columns, notice.late_keys)
            known = self.known_names
            notice.late_keys += sorted(key for key in new if known is None or plain(key) in known)
            limits.require_few_columns(len(notice.late_keys))
            columns = {at: _texts([each.get(self.columns[at]) for each in values]) for at in wanted}
            unfit = [each if isinstance(each, Unfit) else (None, None) for each in some]
            yield Cells(
                columns, *(pa.array(each, pa.string()) for each in zip(*unfit, strict=True))
            )


def _texts(values: list[Any]) -> pa.Array:
    with suppress(pa.ArrowTypeError):
        return pa.array(values, pa.string())

    def text(value: Any) -> str | None:
        if isinstance(value, list | bool):
            return json.dumps(value, default=str)
        return None if value is None else str(value)

    return pa.array(map(text, values), pa.string())


def flattened(parsed: dict[str, Any]) -> dict[str, Any]:
    """Nested values under dotted names. A GeoJSON feature gives its properties and its point."""
    if parsed.get("type") == "Feature" and "geometry" in parsed:
        parsed = feature_values(parsed)
    if dict not in map(type, parsed.values()):
        return parsed
    pending, values = [(key, value, 1) for key, value in parsed.items()], {}
    for key, value, depth in pending:
        if not isinstance(value, dict):
            values[key] = value
        elif depth == limits.MAX_JSON_DEPTH:
            raise limits.too_deep()
        else:
            pending += [(f"{key}.{inner}", nested, depth + 1) for inner, nested in value.items()]
    return values


def json_object(line: str) -> dict[str, Any] | None:
    """The JSON object on a line, with its numbers kept as text; None if there is no valid one."""
    try:
        parsed = _AS_TYPED.decode(line)
        if (
            "\\ud" in line or "\\uD" in line
        ):  # Half of a surrogate pair is JSON, but it is not text.
            json.dumps(parsed, ensure_ascii=False).encode()
    except ValueError:
        return None
    except RecursionError:
        raise limits.too_deep() from None
    return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True, kw_only=True)
class JsonLines(Objects, Lines):
    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        for block in self.blocks(stream, part):
            notice.add_lines(block.encode())
            for line in block.split("\n"):
                if line := line.strip(" \t\x1a\x1e"):
                    parsed = json_object(line)
                    yield Unfit(NOT_JSON, line) if parsed is None else flattened(parsed)


@dataclass(frozen=True, kw_only=True)
class JsonDocument(Objects):
    """A JSON document whose records are the items of one array, streamed with ijson.

    `array` is the top-level key of that array, or None if the document itself is the array.
    """

    encoding: str
    array: str | None
    # Whether the array was assumed to be the only array of objects, so that a second is an error.
    is_only_array: bool = False

    def records(self, stream: BinaryIO, part: Part, notice: Notice) -> Iterator[Record]:
        for item in self.items(stream, notice):
            is_object = isinstance(item, dict)
            yield flattened(item) if is_object else Unfit(NOT_JSON, json.dumps(item, default=str))

    def items(self, stream: BinaryIO, notice: Notice) -> Iterator[Any]:
        """The array's items as parsed, before they are flattened."""
        import ijson

        text = stream_of(
            within_limits(hashed(as_utf8(stream, self.encoding), notice), self.is_only_array)
        )
        try:
            prefix = "item" if self.array is None else f"{self.array}.item"
            yield from ijson.items(text, prefix, multiple_values=True)
        except ijson.JSONError as error:
            raise ValueError(str(error)) from None


def as_utf8(stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    chunks = codecs.iterdecode(chunks_of(stream), encoding)
    return (chunk.replace("\ufeff", "").encode() for chunk in chunks)


def hashed(chunks: Iterable[bytes], notice: Notice) -> Iterator[bytes]:
    """Pass the chunks through, adding each one's hash to `notice.content`."""
    for chunk in chunks:
        notice.content += content_of([chunk])
        yield chunk


def within_limits(chunks: Iterable[bytes], one_array: bool = False) -> Iterator[bytes]:
    """Pass chunks of JSON through, and raise if a record is nested too deeply or is too long.

    ijson would hold such a record in memory whole. With `one_array`, also raise if the document has
    a second array of objects under its top level.
    """
    depth, in_text, since_record, backslash = 0, False, 0, b""
    arrays, last_opens_array = 0, False
    for chunk in chunks:
        unescaped = re.sub(rb"\\.", b"", backslash + chunk, flags=re.DOTALL)
        backslash = b"\\" * unescaped.endswith(b"\\")
        marks = np.frombuffer(unescaped.translate(None, _NOT_MARKS) + b" ", np.uint8)
        quoted = np.logical_xor.accumulate(marks == ord('"')) ^ in_text
        steps = np.where(quoted, 0, _DEPTH_STEPS[marks])
        depths = depth + np.cumsum(steps)
        depth, in_text = int(depths[-1]), bool(quoted[-1])
        # Brackets count extra: an empty array is two bytes of text, but about sixty once parsed.
        weight = len(chunk) + 8 * int(np.count_nonzero(steps))
        since_record = 0 if (depths[steps != 0] <= _RECORD_DEPTH).any() else since_record + weight
        if one_array and (brackets := np.flatnonzero(steps)).size:
            opens_array = (marks[brackets] == ord("[")) & (depths[brackets] == _RECORD_DEPTH)
            is_first_item = np.append(last_opens_array, opens_array[:-1])
            arrays += int(np.sum(is_first_item & (marks[brackets] == ord("{"))))
            last_opens_array = bool(opens_array[-1])
        if arrays > 1:
            raise limits.UnreadableError(
                "has several arrays of objects, each of which may hold rows; save the rows as one "
                "array, or as JSON lines."
            )
        if depths.max() > limits.MAX_JSON_DEPTH:
            raise limits.too_deep()
        if since_record > limits.MAX_LINE:
            raise limits.line_too_long()
        yield chunk
