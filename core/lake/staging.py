"""Where a run keeps its new rows until they are committed to their tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from habitus.engine.choice import Choice
from habitus.engine.delta.store import OVERWRITE, Store
from habitus.lake.catalog import Catalog
from habitus.lake.runs import Run
from habitus.model.selection import in_slice, slice_of

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_STAGING = "_staging"


class Change(NamedTuple):
    """New rows for a table, and how to write them.

    `how` is APPEND, OVERWRITE or a result of `replacing`, all from `engine.delta.store`.
    """

    rows: DataFrame
    how: str = OVERWRITE


def folder_of(run: Run) -> str:
    """The run's staging folder, relative to the lake. It holds a folder for each table."""
    return f"{_STAGING}/{run.number}-{run.run_id}"


def is_staged(store: Store, run: Run) -> bool:
    return folder_of(run) in (f"{_STAGING}/{name}" for name in store.subfolders(_STAGING))


def remove_staged(store: Store, up_to_number: float) -> None:
    """Delete the staging folders of the runs up to this number, whether committed or dead."""
    for name in store.subfolders(_STAGING):
        number = name.partition("-")[0]
        if number.isdecimal() and int(number) <= up_to_number:
            store.remove(f"{_STAGING}/{name}")


@dataclass(frozen=True)
class StagedRows(Mapping[str, "DataFrame"]):
    """The rows that a run has staged for each table of a slice, each read when it is asked for."""

    run: Run
    store: Store
    catalog: Catalog
    engine: Choice
    scope: str | None

    def __getitem__(self, name: str) -> DataFrame:
        folder = self.store.uri(f"{folder_of(self.run)}/{in_slice(self.scope, name)}")
        return self.engine.start().read_parquet(folder, self.catalog[name].ddl())

    def __iter__(self) -> Iterator[str]:
        return (slice_of(name)[1] for name in self.run.changes)

    def __len__(self) -> int:
        return len(self.run.changes)
