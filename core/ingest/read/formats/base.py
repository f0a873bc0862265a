"""The interface of file formats (`Format`), and helpers for reading streams in parts."""

import hashlib
import io
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from habitus.ingest.read.limits import MAX_LINE, line_too_long
from habitus.native.ingest.lines import count_and_hash
from habitus.native.shared.jit import Flags

HEAD_BYTES = 2**18
PART_BYTES = 32 * 2**20
BLOCK_CHARACTERS = 2 * 2**20


class Cells(NamedTuple):
    """A batch of rows as read from a file, before their values are parsed.

    `columns` is keyed by the column's position in the file. `fault` says why a row is rejected or
    left out, and is null for a good row.
    """

    columns: dict[int, pa.Array]
    fault: pa.Array
    # The text of each row that could not be split into cells, such as a line of invalid JSON.
    line: pa.Array | None = None
    # Which rows have a quoted field that covers several lines.
    spans_lines: Flags | None = None


@dataclass
class Notice:
    """What reading a part of a file found, besides its rows."""

    # The sum of the hashes of the part's lines or bytes, by which a file is recognised again.
    content: int = 0
    # JSON keys that may name a field, and that were absent from the file's first records.
    late_keys: list[str] = field(default_factory=list)
    # Whether the part ends within a quoted field, so that the file has to be read in one piece.
    is_cut: bool = False
    # The message of the error that stopped the reading, if one did.
    refusal: str | None = None

    def add_lines(self, data: bytes) -> int:
        """Add the hashes of whole lines to `content`, and return their number."""
        count, total = count_and_hash(np.frombuffer(data, np.uint8))
        self.content += int(total)
        return count


class Part(NamedTuple):
    """The bytes of a text file, or the row groups of a table, from `start` up to `end`."""

    start: int = 0
    end: int | None = None


@dataclass(frozen=True, kw_only=True)
class Format(ABC):
    """How one file is read."""

    columns: tuple[str, ...]
    # Whether the file is one person's own export, such as a GPX track, and so names no user.
    is_personal: bool = False
    # The kind of rows that the format implies, if any, as a value of `--rows`.
    rows: str | None = None

    @abstractmethod
    def read(
        self, stream: BinaryIO, wanted: Collection[int], part: Part, notice: Notice
    ) -> Iterator[Cells]:
        """Yield the columns at the `wanted` positions, and record other findings in `notice`.

        For a text format, `stream` holds only the bytes of `part`.
        """

    def parts(self, size: int) -> list[Part]:
        """Split an uncompressed file of `size` bytes into parts that can be read in parallel."""
        return [Part()]


@dataclass(frozen=True, kw_only=True)
class Lines(Format, ABC):
    """Text in which a record begins on a new line."""

    encoding: str
    skip_lines: int
    # Whether the file can be cut into parts at newline bytes. It cannot in UTF-16, for example,
    # where that byte may be part of another character.
    can_be_split: bool

    def parts(self, size: int) -> list[Part]:
        starts = range(0, size, PART_BYTES) if self.can_be_split else range(1)
        return [Part(start, start + PART_BYTES) for start in starts[:-1]] + [Part(starts[-1])]

    def blocks(self, stream: BinaryIO, part: Part) -> Iterator[str]:
        return text_blocks(
            stream, self.encoding, 0 if part.start else self.skip_lines, BLOCK_CHARACTERS
        )


def text_blocks(stream: BinaryIO, encoding: str, skip_lines: int, size: int) -> Iterator[str]:
    """Decode a stream into blocks of whole lines, of about `size` characters each.

    Every line ends in a line feed, whatever the file used, and byte-order marks are removed.
    """
    text = io.TextIOWrapper(stream, encoding)
    # It would otherwise decode 8 KB at a time.
    text._CHUNK_SIZE = HEAD_BYTES  # type: ignore[attr-defined]

    def rest_of_line() -> str:
        if len(rest := text.readline(MAX_LINE)) == MAX_LINE:
            raise line_too_long()
        return rest

    try:
        for _ in range(skip_lines):
            rest_of_line()
        while block := text.read(size) + rest_of_line():
            yield block.replace("\ufeff", "") + ("" if block.endswith("\n") else "\n")
    finally:
        if not stream.closed:
            text.detach()


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def stream_of(chunks: Iterable[bytes]) -> io.BufferedReader:
    """The chunks as one stream, whose `peek` shows the first of them."""
    return io.BufferedReader(_Chunks(chunks), HEAD_BYTES)


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(HEAD_BYTES), b"")


def content_of(chunks: Iterable[bytes]) -> int:
    """A 64-bit hash of bytes that are not read as lines, for `Notice.content`."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return int.from_bytes(digest.digest()[:8])


def part_of(file: BinaryIO, part: Part) -> BinaryIO:
    """A stream of the lines that begin within the byte range `part` of a file."""

    def next_line(position: int) -> int:
        file.seek(position - 1)
        if len(file.readline(4 * MAX_LINE)) == 4 * MAX_LINE:
            raise line_too_long()
        return file.tell()

    end = None if part.end is None else next_line(part.end)
    start = file.seek(next_line(part.start) if part.start else 0)
    if end is None:
        return file
    return stream_of(file.read(min(HEAD_BYTES, end - at)) for at in range(start, end, HEAD_BYTES))
