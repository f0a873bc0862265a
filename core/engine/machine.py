"""The cores and the memory that an engine may use: the machine's, or else its container's."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_CGROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def cores() -> int:
    present = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([present, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_bytes() -> int:
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([int(psutil.virtual_memory().total), *(limit for (limit,) in limits)])


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these files, for each control group above this process that sets a limit.

    Version 1 of control groups has a folder for each controller, and version 2 has none.
    """
    groups, found = [Path()], []
    with suppress(OSError):
        for _, controllers, path in (
            line.split(":", 2) for line in _OWN_GROUPS.read_text().splitlines()
        ):
            if controller in controllers.split(","):
                groups = [Path(path.lstrip("/")), *Path(path.lstrip("/")).parents]
    for group in groups:
        with suppress(OSError):
            words = " ".join(
                (_CGROUPS / controller / group / name).read_text() for name in names
            ).split()
            if words and all(word.isdecimal() for word in words):  # No limit is `max`, or -1.
                found.append([*map(int, words)])
    return found
