"""Timers, scratch data and the printed table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import psutil

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# HABITUS_BENCH_SCALE=0.1 shrinks the large inputs, for a quick look.
SCALE = float(os.environ.get("HABITUS_BENCH_SCALE", "1"))

UV = Path(sys.executable).with_name("uv")

PHOENIX = (
    *("--clock", "utc", "--map", "user=UserId", "--map", "time=Local_Time"),
    *("--map", "offset=TimeZone", "--map", "location=VenueId"),
)


class Cost(NamedTuple):
    seconds: float
    peak_gb: float


def seconds(
    work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The best of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def computed(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def command(*arguments: object, **options: object) -> Cost:
    """A whole process, with the peak resident memory of it with all its children."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        child = psutil.Popen(list(map(str, arguments)), stdout=log, stderr=log, **options)
        while child.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                child.wait(0.05 if time.perf_counter() - start < 10 else 0.25)
        if child.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(time.perf_counter() - start, peak / 1e9)


def both(first: Cost, second: Cost) -> Cost:
    """Two processes, one after the other."""
    return Cost(first.seconds + second.seconds, max(first.peak_gb, second.peak_gb))


def habitus(*arguments: object) -> Cost:
    return command(sys.executable, "-m", "habitus", *arguments)


def memory(work: str, cost: Cost, limit_gb: float) -> None:
    goal = f"at most {limit_gb:g} GB{'' if cost.peak_gb <= limit_gb else ': MISSED'}"
    print(f"| {work}, peak memory | {cost.peak_gb:.1f} GB | | | {goal} |", flush=True)


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="habitus-bench-")


def heading(text: str) -> None:
    print(
        f"\n{text}\n\n| Work | habitus | Other | Ratio | Target |\n|---|---|---|---|---|",
        flush=True,
    )


def faster(work: str, ours: float, theirs: float, target: float | None, unit: str = "s") -> None:
    goal = f"at least {target:g}x{'' if theirs / ours >= target else ': MISSED'}" if target else ""
    print(
        f"| {work} | {ours:.3g} {unit} | {theirs:.3g} {unit} | {theirs / ours:.2f}x faster | "
        f"{goal} |",
        flush=True,
    )


def slower(work: str, ours: float, theirs: float, target: float | None, unit: str = "s") -> None:
    goal = f"at most {target:g}x{'' if ours / theirs <= target else ': MISSED'}" if target else ""
    print(
        f"| {work} | {ours:.3g} {unit} | {theirs:.3g} {unit} | {ours / theirs:.2f}x | {goal} |",
        flush=True,
    )
