"""A lock for Spark's drivers on S3, where one of delta-spark's commits can overwrite another.

Each holder makes the next numbered file in a folder, by a write that S3 refuses if the file is
there. It rewrites the file while it lives, and empties it when it is done.
"""

import time
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from filelock import Timeout
from py4j.protocol import Py4JJavaError

_ONLY_IF_ABSENT = "fs.option.create.conditional.overwrite"
_RENEWED_EVERY_S, _EXPIRES_AFTER_S, _POLL_S = 20, 300, 1


class Lease:
    """It is taken and released as a `FileLock` is. `folder` and `file_system` are Hadoop's."""

    def __init__(self, folder: Any, file_system: Any) -> None:
        self._folder, self._file_system = folder, file_system
        self._number, self._done = 0, Event()
        self._renewing: Thread | None = None

    @property
    def is_locked(self) -> bool:
        return self._renewing is not None

    @property
    def is_lost(self) -> bool:
        """Whether this holder stood still for so long that another has taken over."""
        return self.is_locked and max(self._files(), default=0) != self._number

    def acquire(self, timeout: float | None = None) -> None:
        """Wait for the lock; or with a `timeout` of 0, raise `Timeout` if another holds it."""
        while not self._take():
            if timeout == 0:
                raise Timeout(str(self._folder))
            time.sleep(_POLL_S)
        self._done.clear()
        self._renewing = Thread(target=self._renew, daemon=True)
        self._renewing.start()

    def release(self) -> None:
        self._done.set()
        if self._renewing:
            self._renewing.join()
        self._renewing = None
        self._file_system.create(self._own_path(), True).close()

    def _files(self) -> dict[int, Any]:
        if not self._file_system.exists(self._folder):
            return {}
        found = self._file_system.listStatus(self._folder)
        return {int(file.getPath().getName()): file for file in found}

    def _own_path(self) -> Any:
        return self._folder.suffix(f"/{self._number}")

    def _take(self) -> bool:
        files = self._files()
        if last := files.get(max(files, default=0)):
            age_s = time.time() - last.getModificationTime() / 1000
            if last.getLen() and age_s < _EXPIRES_AFTER_S:
                return False
        self._number = max(files, default=0) + 1
        try:
            _fill(
                self._file_system.createFile(self._own_path()).must(_ONLY_IF_ABSENT, "true").build()
            )
        except Py4JJavaError:
            if max(self._files(), default=0) >= self._number:
                return False
            raise
        # The number was free also if it has been used and cleared away since the listing.
        if max(self._files()) != self._number:
            return False
        for file in files.values():
            self._file_system.delete(file.getPath(), False)
        return True

    def _renew(self) -> None:
        while not self._done.wait(_RENEWED_EVERY_S):
            with suppress(Py4JJavaError):  # There are many more tries before it expires.
                _fill(self._file_system.create(self._own_path(), True))


def _fill(stream: Any) -> None:
    stream.writeBytes("held")
    stream.close()
