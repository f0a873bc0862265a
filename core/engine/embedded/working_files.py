"""Rows that are kept on disk, in place of the cache and the spilling shuffle that Sail lacks."""

import os
import shutil
import uuid
import weakref
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame

from habitus.engine.base import Batches
from habitus.engine.machine import cores
from habitus.engine.parts import Parts, messages_by_part, read_message
from habitus.engine.scratch import new_scratch_path

BATCH_ROWS = 32_768

_removals: dict[Path, weakref.finalize] = {}  # type: ignore[type-arg]


def owned_by(frame: DataFrame, folder: Path) -> DataFrame:
    """Remove `folder` once neither `frame` nor any DataFrame made from it is left."""
    plan = frame._plan  # type: ignore[attr-defined,unused-ignore]
    _removals[folder] = weakref.finalize(plan, _remove, folder, os.getpid())
    return frame


def keep_all() -> None:
    """Keep the folders that exist now until the process ends."""
    while _removals:
        _removals.popitem()[1].detach()


def _remove(folder: Path, owner_pid: int) -> None:
    _removals.pop(folder, None)
    if os.getpid() == owner_pid:  # A forked child has copies of the DataFrames.
        shutil.rmtree(folder, ignore_errors=True)


def in_files(frame: DataFrame, count: int) -> Parts:
    """Sort rows into files by their column PART, and read one part a core at a time."""
    folder = new_scratch_path()
    for part in range(count):
        (folder / str(part)).mkdir(parents=True)
    numbers = owned_by(frame.sparkSession.range(count, numPartitions=cores()), folder)
    frame.mapInArrow(partial(_write_parts, folder=folder), "nothing int").collect()
    return Parts(numbers, partial(_read_parts, folder=folder))


def _write_parts(batches: Batches, folder: Path) -> Batches:
    """Append a partition's rows to this task's file in each part."""
    name = uuid.uuid4().hex
    for messages in messages_by_part(batches):
        for number, message in messages.items():
            with (folder / str(number) / name).open("ab") as file:
                file.write(message)
    return iter(())


def _read_parts(numbers: Batches, folder: Path) -> Iterator[Batches]:
    for batch in numbers:
        for part in batch["id"].to_pylist():
            yield _read_part(folder / str(part))


def _read_part(folder: Path) -> Batches:
    for path in folder.iterdir():
        with pa.OSFile(str(path)) as file:
            while file.tell() < file.size():
                yield from read_message(file)
