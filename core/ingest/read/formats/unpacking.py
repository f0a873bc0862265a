"""The files within a file: compressed text, the members of archives, and a workbook's sheets.

Members are read as streams, so none is ever written under its own name.
"""

import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import IO, BinaryIO, NamedTuple, cast

import pyarrow as pa

from habitus.ingest.read import limits
from habitus.ingest.read.formats import signatures, workbooks
from habitus.ingest.read.formats.base import HEAD_BYTES, chunks_of, stream_of
from habitus.ingest.read.limits import UnreadableError
from habitus.model.errors import HabitusError
from habitus.model.paths import is_by_product, is_hidden

SHEET, NOT_READ = "sheet", "not read"
# The whole names of files that come with data sets. license_plates.csv is not one of them.
_NOT_DATA = re.compile(
    r"readme.*|licen[cs]e(\.\w+)?|thumbs\.db|desktop\.ini|~\$.*|.*\.(md|pdf)", re.IGNORECASE
)
# The exceptions that the libraries raise for a damaged or truncated file.
_DAMAGE = (
    *(OSError, EOFError, ValueError, SyntaxError, NotImplementedError, pa.ArrowException),
    *(zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error),
)


class Member(NamedTuple):
    """An innermost file: a plain file, an entry of an archive, or a sheet.

    `kind` comes from `signatures`, or is SHEET or NOT_READ. `packing` names the layers of
    compression and archiving around it, from the outside in.
    """

    path: str
    kind: str
    stream: io.BufferedReader
    packing: tuple[str, ...]


def is_wanted(path: str, pattern: str | None) -> bool:
    """Whether a file of a folder or an archive is read, under the pattern of `--files`."""
    name = PurePosixPath(path).name
    return fnmatch(name, pattern) if pattern else not _NOT_DATA.fullmatch(name)


@contextmanager
def explained(path: str, encoding: str) -> Iterator[None]:
    """Turn errors from a file's content or permissions into a `HabitusError` with its path."""
    try:
        yield
    except UnreadableError as error:
        raise HabitusError(f"{path} {error}") from None
    except UnicodeError:
        raise HabitusError(
            f"{path} is not valid {encoding} text; name its encoding with --encoding, such as "
            "cp1252, gbk or utf-16."
        ) from None
    except PermissionError:
        raise HabitusError(f"You may not read {path}; check its permissions.") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # The storage has failed.
            raise
        cause = str(error).partition("\n")[0].rstrip(".")[:200]
        raise HabitusError(f"{path} is damaged or cut short ({cause}); save it again.") from None


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """The stream itself if it can seek, or else a copy in an unnamed temporary file."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy, HEAD_BYTES)
        copy.seek(0)
        yield copy


@dataclass
class Unpacker:
    """Walks the members of one file of `size` bytes, and enforces the limits on unpacking.

    `pattern` is that of `--files`. `unpacked` and `count` are the bytes and entries seen so far.
    """

    size: int
    pattern: str | None
    unpacked: int = 0
    count: int = 0

    def members(
        self, path: str, stream: io.BufferedReader, packing: tuple[str, ...] = ()
    ) -> Iterator[Member]:
        """Yield each innermost file. Its stream is valid only until the next one is asked for."""
        if len(packing) > limits.MAX_PACKING_DEPTH:
            raise UnreadableError(
                f"is packed over {limits.MAX_PACKING_DEPTH} layers deep, which is the limit; "
                "unpack it first."
            )
        kind = signatures.kind_of(stream.peek(HEAD_BYTES))
        inside = (*packing, kind)
        if kind == signatures.XZ:
            with lzma.open(stream) as unpacked:
                yield from self.members(path, self._counted(unpacked), inside)
        elif kind in signatures.COMPRESSIONS:
            unpacked = pa.CompressedInputStream(stream_of(chunks_of(stream)), kind)
            yield from self.members(path, self._counted(unpacked), inside)
        elif kind == signatures.TAR:
            yield from self._of_tar(path, stream, inside)
        elif kind == signatures.ZIP:
            with seekable(stream) as file, zipfile.ZipFile(file) as archive:
                yield from self._of_zip(path, file, archive, inside)
        elif kind == signatures.OLD_WORKBOOK:
            with seekable(stream) as file:
                yield from self._sheets(path, file, inside)
        else:
            yield Member(path, kind, stream, packing)

    def _of_tar(self, path: str, stream: BinaryIO, packing: tuple[str, ...]) -> Iterator[Member]:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=HEAD_BYTES) as archive:
            for entry in archive:
                self._add(entry.size if entry.issparse() else 0, 1)
                if not entry.isdir():
                    content = archive.extractfile(entry) if entry.isfile() else None
                    yield from self._of_entry(path, entry.name, content, packing)

    def _of_zip(
        self, path: str, file: BinaryIO, archive: zipfile.ZipFile, packing: tuple[str, ...]
    ) -> Iterator[Member]:
        entries, names = archive.infolist(), set(archive.namelist())
        # zipfile reads no more of a member than the size that the archive states.
        self._add(sum(entry.file_size for entry in entries), len(entries))
        if any(entry.flag_bits & 1 for entry in entries):
            raise UnreadableError("has a password; unpack it first.")
        if workbooks.is_workbook(archive):
            workbooks.require_small_sheets(archive)
            yield from self._sheets(path, file, packing)
        elif names & {"[Content_Types].xml", "META-INF/manifest.xml"}:
            yield Member(path, signatures.OFFICE_DOCUMENT, stream_of([]), packing[:-1])
        else:
            for entry in entries:
                if not entry.is_dir():
                    with archive.open(entry) as content:
                        yield from self._of_entry(path, entry.filename, content, packing)

    def _of_entry(
        self, archive: str, name: str, content: IO[bytes] | None, packing: tuple[str, ...]
    ) -> Iterator[Member]:
        """The members within one entry of an archive.

        The pattern of `--files` filters the entries, unless it matches the archive's own name.
        """
        # tarfile decodes a name that is not UTF-8 to lone surrogates, which are replaced here.
        name = name.encode(errors="replace").decode().replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if "_delta_log" in parts:  # Its files hold its deleted rows too.
            raise UnreadableError("holds a Delta table; unpack it, and give the table as a path.")
        if any(map(is_by_product, parts)):
            return
        path = "/".join([archive, *parts])
        pattern = None if is_wanted(archive, self.pattern) else self.pattern
        if content and is_wanted(path, pattern) and not any(is_hidden(part) for part in parts):
            yield from self.members(path, stream_of(chunks_of(cast(BinaryIO, content))), packing)
        else:
            yield Member(path, NOT_READ, stream_of([]), packing)

    def _sheets(self, path: str, file: BinaryIO, packing: tuple[str, ...]) -> Iterator[Member]:
        pattern = None if is_wanted(path, self.pattern) else self.pattern
        for name, is_only, chunks in workbooks.sheets(file):
            is_read = chunks is not None and (is_only or is_wanted(name, pattern))
            label = path if is_only else f"{path}[{name}]"
            yield Member(label, SHEET if is_read else NOT_READ, stream_of(chunks or []), packing)

    def _counted(self, unpacked: IO[bytes]) -> io.BufferedReader:
        """The same stream, with its bytes counted towards the limit as they are read."""

        def chunks() -> Iterator[bytes]:
            for chunk in chunks_of(cast(BinaryIO, unpacked)):
                self._add(len(chunk), 0)
                yield chunk

        return stream_of(chunks())

    def _add(self, size: int, members: int) -> None:
        self.unpacked, self.count = self.unpacked + size, self.count + members
        if self.unpacked > max(limits.MAX_EXPANSION * self.size, limits.MIN_UNPACKED_BYTES):
            raise UnreadableError(
                f"unpacks to over {limits.MAX_EXPANSION} times its size, which is the limit; "
                "unpack it first if it really holds rows."
            )
        if self.count > limits.MAX_FILES:
            raise UnreadableError(
                f"holds over {limits.MAX_FILES:,} files, which is the limit; unpack it, and ingest "
                "it a folder at a time."
            )
