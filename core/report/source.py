"""What a section of the report may read, and what it gives back."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.lake.catalog import TABLES
from habitus.lake.export import in_order
from habitus.lake.store import Lake

_MAX_ROWS = 20_000


@dataclass(frozen=True)
class Chart:
    """A figure, with its name for files, its title, and a sentence on how to read it."""

    name: str
    title: str
    reading: str
    figure: Figure


@dataclass
class Source:
    """The first rows of a lake's tables, in their declared order."""

    lake: Lake
    min_people: int
    _tables: dict[tuple[str, bool], pd.DataFrame] = field(default_factory=dict)

    def whole(self, name: str) -> pd.DataFrame:
        """A table that holds no name of a place, category, cohort or pattern."""
        return self._read(name, shareable=False)

    def shareable(self, name: str) -> pd.DataFrame:
        """The rows of a table that stand on enough `users`."""
        return self._read(name, shareable=True)

    def _read(self, name: str, *, shareable: bool) -> pd.DataFrame:
        if (name, shareable) not in self._tables:
            rows = self.lake.read(name)
            rows = rows.where(F.col("users") >= self.min_people) if shareable else rows
            self._tables[name, shareable] = first_rows(in_order(rows, TABLES[name]))
        return self._tables[name, shareable]


def first_rows(rows: DataFrame) -> pd.DataFrame:
    return rows.limit(_MAX_ROWS).toArrow().to_pandas()
