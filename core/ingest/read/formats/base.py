"""What every format gives: its columns, from its first bytes, and then the cells of its rows."""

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
    """Some rows: their columns by position, and why any of them is unfit or left out."""

    columns: dict[int, pa.Array]
    fault: pa.Array
    # The text of each row that has no cells at all.
    line: pa.Array | None = None
    spans_lines: Flags | None = None


@dataclass
class Notice:
    """What reading a part of a file found, besides its rows."""

    # The sum of the hashes of its lines or bytes, which no option changes.
    content: int = 0
    # The keys that are some field, and that its first rows lack.
    late_keys: list[str] = field(default_factory=list)
    # Whether the part ends within a quoted field, so that the file has to be read in one piece.
    is_cut: bool = False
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
    # Whether it is one person's own export, which names no user.
    is_personal: bool = False
    # What its rows are, if it says so: a value of `--rows`.
    rows: str | None = None

    @abstractmethod
    def read(
        self, stream: BinaryIO, wanted: Collection[int], part: Part, notice: Notice
    ) -> Iterator[Cells]:
        """The columns at the `wanted` positions. A text's stream holds just the part."""

    def parts(self, size: int) -> list[Part]:
        """The parts that can be read side by side, of a file of `size` bytes that is not packed."""
        return [Part()]


@dataclass(frozen=True, kw_only=True)
class Lines(Format, ABC):
    """Text in which a record begins on a new line."""

    encoding: str
    skip_lines: int
    # Whether its lines end in the byte 10, which is then part of no character.
    can_be_split: bool

    def parts(self, size: int) -> list[Part]:
        starts = range(0, size, PART_BYTES) if self.can_be_split else range(1)
        return [Part(start, start + PART_BYTES) for start in starts[:-1]] + [Part(starts[-1])]

    def blocks(self, stream: BinaryIO, part: Part) -> Iterator[str]:
        return text_blocks(
            stream, self.encoding, 0 if part.start else self.skip_lines, BLOCK_CHARACTERS
        )


def text_blocks(stream: BinaryIO, encoding: str, skip_lines: int, size: int) -> Iterator[str]:
    """Whole lines, about `size` characters at a time, each with one end and no byte-order mark."""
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
    """A hash of bytes that are no lines, for `Notice.content`."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return int.from_bytes(digest.digest()[:8])


def part_of(file: BinaryIO, part: Part) -> BinaryIO:
    """The lines of a file that begin in a range of its bytes."""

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
