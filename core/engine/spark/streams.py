"""Lets the driver read the first or last bytes of a remote file, in order to learn its format."""

import io
from abc import abstractmethod
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.model.errors import HabitusError

_FIRST_RANGE_BYTES, _LONGEST_RANGE_BYTES = 2**20, 32 * 2**20
_MAX_BINARY_BYTES = 2**31 - 1


class _RemoteStream(io.RawIOBase):
    """A file of `size` bytes, of which `_fetch` brings a range to the driver."""

    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    @abstractmethod
    def _fetch(self, start: int, length: int) -> bytes:
        """At least one and at most `length` bytes from `start` on."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._position >= self._size:
            return 0
        data = self._fetch(self._position, min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class HadoopStream(_RemoteStream):
    """A file that the driver's JVM opens, given Hadoop's Path and FileSystem."""

    def __init__(self, file: Any, file_system: Any) -> None:
        super().__init__(file_system.getFileStatus(file).getLen())
        self._stream = file_system.open(file)

    def _fetch(self, start: int, length: int) -> bytes:
        self._stream.seek(start)
        return bytes(self._stream.readNBytes(length))

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()


class ConnectStream(_RemoteStream):
    """A file on a Spark Connect server, from its row in the format `binaryFile`.

    An executor reads the whole file for each range, so each range is twice as long as the last.
    """

    def __init__(self, file: DataFrame, path: str) -> None:
        super().__init__(sum(length for (length,) in file.select("length").collect()))
        if self._size > _MAX_BINARY_BYTES:
            raise HabitusError(
                f"{path} is over 2 GB, which is the most that Spark Connect can open; split it, or "
                "ingest it with spark-submit."
            )
        self._file, self._range_bytes = file, _FIRST_RANGE_BYTES
        self._held, self._held_start = b"", 0

    def _fetch(self, start: int, length: int) -> bytes:
        if not 0 <= start - self._held_start < len(self._held):
            piece = F.substring("content", start + 1, min(self._range_bytes, self._size - start))
            self._held, self._held_start = bytes(self._file.select(piece).collect()[0][0]), start
            self._range_bytes = min(2 * self._range_bytes, _LONGEST_RANGE_BYTES)
        return self._held[start - self._held_start : start - self._held_start + length]
