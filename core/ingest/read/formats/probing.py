"""Detects a file's format and columns from its first bytes."""

import codecs
import io
import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from habitus.ingest.options import Options
from habitus.ingest.read.fields import plain
from habitus.ingest.read.formats import gps, signatures, unpacking
from habitus.ingest.read.formats.base import (
    HEAD_BYTES,
    Format,
    Notice,
    Part,
    chunks_of,
    stream_of,
    text_blocks,
)
from habitus.ingest.read.formats.delimited import Delimited
from habitus.ingest.read.formats.geometry import require_degrees
from habitus.ingest.read.formats.layout import find_layout
from habitus.ingest.read.formats.objects import (
    JsonDocument,
    JsonLines,
    Objects,
    flattened,
    json_object,
    within_limits,
)
from habitus.ingest.read.formats.tables import typed_file
from habitus.ingest.read.limits import UnreadableError, require_few_columns
from habitus.ingest.read.matching import Matcher
from habitus.udfs.ingest.labels import Missing

_HEAD_LINES, _HEAD_RECORDS = 100, 1000
_FEATURES = "features"
# Top-level keys that are known to hold a document's records. They are preferred to other arrays.
_ARRAYS = (_FEATURES, gps.RECORDS, gps.MONTH, gps.TIMELINE)
_IPHONE_KEYS = {"starttime", "endtime", "visit", "activity", "timelinepath", "timelinememory"}
# Text holds few of these bytes, and binary data holds many.
_CONTROL_BYTES = set(range(1, 32)) - set(b"\t\n\r\x1a\x1b\x1e\x1f")
# In these encodings the byte 10 need not end a line.
_WIDE_OR_SHIFTED = ("utf-16", "utf-32", "utf-7", "iso2022", "hz", "cp037", "cp500")


class NoRowsError(UnreadableError):
    """The file holds no table. It is reported and skipped if the input has other sources."""


def probe(member: unpacking.Member, matcher: Matcher, options: Options) -> Format | None:
    """The member's format; None if it is blank."""
    if member.kind in signatures.TABLES:
        return typed_file(member.stream, member.kind)
    if member.kind == signatures.GPX:
        names = frozenset[str]()
        return gps.Gpx(
            columns=("time", "lat", "lon"), known_names=names, is_personal=True, rows=gps.FIXES
        )
    if member.kind == unpacking.SHEET:
        as_csv = options.model_copy(update={"encoding": "utf-8", "delimiter": ","})
        return _lines(member.stream, matcher, as_csv)
    if member.kind != signatures.TEXT:
        is_document = member.kind in (*signatures.DOCUMENTS, signatures.OFFICE_DOCUMENT)
        raise (NoRowsError if is_document else UnreadableError)(
            f"is {member.kind}, which habitus does not read; save its rows as CSV or Parquet, or "
            "pick other files with --files."
        )
    first_bytes = member.stream.read(HEAD_BYTES)
    stream = stream_of(chain([first_bytes], chunks_of(member.stream)))
    if len(set(first_bytes[:512]) & _CONTROL_BYTES) > 8 and not _is_wide(options.encoding):
        raise UnreadableError(
            "is not text, nor any format that habitus reads; save its rows as CSV or Parquet."
        )
    # Incremental, as the bytes may end in the middle of a character.
    head = codecs.getincrementaldecoder(options.encoding)().decode(first_bytes).lstrip("\ufeff")
    if head.count("\0") > len(head) // 3:
        raise UnicodeError
    if re.match(r'\s*(\[\s*[{\[\]]|\{\s*")', head) and not options.delimiter:
        found = _document(head, matcher, options)
        if found:
            return _with_keys(found, stream)
    return _lines(stream, matcher, options)


def _is_wide(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith(_WIDE_OR_SHIFTED)


def _lines(stream: io.BufferedReader, matcher: Matcher, options: Options) -> Format | None:
    """The format of line-based text, either JSON lines or delimited; None if it is blank."""
    has_newlines = b"\n" in stream.peek(HEAD_BYTES)
    blocks = text_blocks(stream, options.encoding, options.skip_lines, HEAD_BYTES // 4)
    if (block := next((block for block in blocks if block.strip()), None)) is None:
        return None
    head = list(islice(filter(str.strip, block.split("\n")), _HEAD_LINES))
    common: dict[str, Any] = {
        "encoding": options.encoding,
        "skip_lines": options.skip_lines,
        "can_be_split": has_newlines and not _is_wide(options.encoding),
    }
    objects = [
        each for line in head if "{" in line[:9] and (each := json_object(line.strip("\x1e")))
    ]
    if 2 * len(objects) >= len(head) and not options.delimiter:
        keys = tuple(dict.fromkeys(key for each in objects for key in flattened(each)))
        require_few_columns(len(keys))
        is_google = "latitudeE7" in keys and "accuracy" in keys
        names, rows = matcher.wanted_names, gps.FIXES if is_google else None
        return JsonLines(
            columns=keys, known_names=names, is_personal=is_google, rows=rows, **common
        )
    if not (layout := find_layout(head, matcher.known_names, options.delimiter, options.header)):
        return None
    return Delimited(
        **layout._asdict(),
        **common,
        is_width_strict="host" in matcher.find(layout.columns).fields,
        unquoted_na=Missing(options.missing).unquoted_na,
    )


def _document(head: str, matcher: Matcher, options: Options) -> Objects | None:
    """The format of a JSON document, with no columns yet; None if the text is JSON lines."""
    first, *later = [line for line in re.split("[\r\n]+", head)[:_HEAD_LINES] if line.strip()]
    arrays, system = _outline(head)
    array = next((key for key in (None, *_ARRAYS, *arrays) if key in arrays), "")
    is_line = head.lstrip().startswith("{") and any(map(json_object, [first, *later[:1]]))
    if is_line and (
        later or not (array in _ARRAYS or arrays.get(array, set()) & matcher.known_names)
    ):
        return None
    if array == "":
        if sum(json_object(line) is not None for line in later) > len(later) / 2:
            return None  # Its first lines are damaged.
        raise NoRowsError("is JSON with no array of objects; save its rows as JSON lines or CSV.")
    if system:
        require_degrees(system)
    keys = arrays[array]
    common: dict[str, Any] = {
        "columns": (),
        "known_names": matcher.wanted_names,
        "encoding": options.encoding,
        "array": array,
    }
    if array == gps.RECORDS and "latitudee7" in keys:
        return gps.GoogleRecords(is_personal=True, rows=gps.FIXES, **common)
    if array == gps.MONTH:
        return gps.GoogleTimeline(is_personal=True, rows=gps.VISITS, **common)
    if array == gps.TIMELINE or (array is None and {"starttime", "endtime"} < keys <= _IPHONE_KEYS):
        rows = gps.FIXES if options.rows == gps.FIXES else gps.VISITS
        return gps.GoogleTimeline(is_personal=True, rows=rows, **common)
    return JsonDocument(is_only_array=array not in (None, _FEATURES), **common)


def _outline(head: str) -> tuple[dict[str | None, set[str]], str | None]:
    """The arrays that the start of a JSON document shows, and its GeoJSON coordinate system.

    Each array's top-level key (None if the document is the array) maps to the keys of its objects,
    without case or punctuation.
    """
    import ijson

    arrays: dict[str | None, set[str]] = {}
    system = None
    with suppress(ijson.JSONError):  # The head ends anywhere.
        for prefix, event, value in ijson.parse(b"".join(within_limits([head.encode()]))):
            key, _, last = prefix.rpartition(".")
            if event == "map_key" and last == "item" and "." not in key and key != "item":
                arrays.setdefault(key or None, set()).add(plain(value))
            elif event == "start_array" and prefix in ("", *_ARRAYS):
                arrays.setdefault(prefix or None, set())
            elif prefix == "crs.properties.name":
                system = str(value)
    return arrays, system


def _with_keys(found: Objects, stream: io.BufferedReader) -> Objects | None:
    """The format with the keys of its first records as its columns; None if it has no records."""
    records = list(islice(found.records(stream, Part(), Notice()), _HEAD_RECORDS))
    keys = dict.fromkeys(key for record in records if isinstance(record, dict) for key in record)
    require_few_columns(len(keys))
    return replace(found, columns=tuple(keys)) if records else None
