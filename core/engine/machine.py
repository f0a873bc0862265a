"""The cores and the memory that an engine on this machine may use."""

import os
import sys

import psutil


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def memory_bytes() -> int:
    return int(psutil.virtual_memory().total)
