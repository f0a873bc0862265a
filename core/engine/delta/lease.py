"""The lock of a lake on S3, which is the same for both engines and for Spark Connect.

S3 has no locks, and one of delta-spark's commits there can overwrite another writer's. But a
listing shows every write that has finished. So a writer first leaves a sign of life and then lists
those of others: of two that do so at once, at least one sees the other, and steps back.

A sign of life is the folder `_lease/HOLDER/SECONDS_SINCE_1970`. The holder adds one every few
seconds, so that the lease of a process that was killed expires.
"""

import random
import time
import uuid
from contextlib import suppress
from threading import Event, Thread
from typing import TYPE_CHECKING

from filelock import Timeout

if TYPE_CHECKING:
    from habitus.engine.delta.store import Store

_LEASE = "_lease"
_RENEWED_EVERY_S, _EXPIRES_AFTER_S, _LONGEST_PAUSE_S = 15, 120, 3


class Lease:
    """A lock that is acquired and released as a `FileLock` is."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._holder, self._first_sign = "", 0
        self._released = Event()
        self._renewing: Thread | None = None

    @property
    def is_locked(self) -> bool:
        return self._renewing is not None

    @property
    def is_lost(self) -> bool:
        """Whether this holder stood still for so long that another writer has taken over."""
        return self.is_locked and self._first_sign not in self._signs(self._holder)

    def acquire(self, timeout: float | None = None) -> None:
        """Wait for the lease; or with a `timeout` of 0, raise `Timeout` if another holds it."""
        while not self._take():
            if timeout == 0:
                raise Timeout(self._store.path(_LEASE))
            # Two writers that both stepped back must not try again at the same moment.
            time.sleep(random.SystemRandom().uniform(0, _LONGEST_PAUSE_S))
        self._released.clear()
        self._renewing = Thread(target=self._renew, daemon=True)
        self._renewing.start()

    def release(self) -> None:
        self._released.set()
        if self._renewing:
            self._renewing.join()
        self._renewing = None
        self._store.remove(f"{_LEASE}/{self._holder}")

    def _take(self) -> bool:
        if any(map(self._is_alive, self._store.subfolders(_LEASE))):
            return False
        self._holder = uuid.uuid4().hex
        self._first_sign = self._leave_sign()
        others = set(self._store.subfolders(_LEASE)) - {self._holder}
        if any(map(self._is_alive, others)):
            self._store.remove(f"{_LEASE}/{self._holder}")
            return False
        for holder in others:
            self._store.remove(f"{_LEASE}/{holder}")
        return True

    def _renew(self) -> None:
        """Keep the first sign and the last two, so that a listing meets one whenever it runs."""
        signs = [self._first_sign]
        while not self._released.wait(_RENEWED_EVERY_S):
            with suppress(Exception):  # There are several more tries before the lease expires.
                # A clock that was set back gives a second twice.
                if (sign := self._leave_sign()) not in signs:
                    signs.append(sign)
                if len(signs) > 3:
                    self._store.remove(f"{_LEASE}/{self._holder}/{signs.pop(1)}")

    def _leave_sign(self) -> int:
        now_s = int(time.time())
        self._store.make_folder(f"{_LEASE}/{self._holder}/{now_s}")
        return now_s

    def _signs(self, holder: str) -> list[int]:
        names = self._store.subfolders(f"{_LEASE}/{holder}")
        return [int(name) for name in names if name.isdecimal()]

    def _is_alive(self, holder: str) -> bool:
        return time.time() - max(self._signs(holder), default=0) < _EXPIRES_AFTER_S
