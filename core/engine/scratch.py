"""The folder for an engine's working files, which hold personal data.

Only its owner can enter it. It goes when the process ends, however that happens.
"""

import atexit
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "habitus-scratch-"
# A folder is locked a moment after it is made.
_LOCKED_WITHIN_S = 60


@cache
def scratch_folder() -> Path:
    """This process's folder, under TMPDIR."""
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    lock = FileLock(folder / "lock", thread_local=False)
    lock.acquire()
    atexit.register(_remove, folder, os.getpid(), lock, _start_cleaner(folder))
    return folder


def new_scratch_path() -> Path:
    """A path in that folder that nothing has yet."""
    return scratch_folder() / uuid.uuid4().hex


def _start_cleaner(folder: Path) -> subprocess.Popen[bytes] | None:
    """Start a process that removes `folder` when this one ends, even by a kill.

    It waits on a pipe from this process, which the system closes then.
    """
    if os.name != "posix":
        return None
    return subprocess.Popen(
        ["/bin/sh", "-c", 'read line; command -p rm -rf -- "$0"', folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _remove(folder: Path, owner_pid: int, *kept_alive: object) -> None:
    if os.getpid() == owner_pid:  # A forked child inherits the exit handlers.
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    """Remove what a power cut or a killed container left, as no cleaner survives those."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is locked, or it is another account's.
            status = folder.lstat()
            is_own = os.name != "posix" or status.st_uid == os.getuid()
            if is_own and time.time() - status.st_mtime > _LOCKED_WITHIN_S:
                with FileLock(folder / "lock", timeout=0):
                    shutil.rmtree(folder)
