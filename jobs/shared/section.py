"""What a job's section of the report may read, and what it gives back."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from habitus.lake.findings import stored_findings
from habitus.lake.lake import Lake
from habitus.model.findings import Verdict
from habitus.model.selection import in_slice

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
    """The first rows of a lake's summaries, in their declared order."""

    lake: Lake
    min_people: int
    # The slice whose results these are, if any.
    scope: str | None = None
    _tables: dict[tuple[str, str], pd.DataFrame] = field(default_factory=dict)

    def whole(self, name: str, where: str = "true", limit: int = _MAX_ROWS) -> pd.DataFrame:
        """A table's rows, however few people they stand on. Show none of their labels unchecked."""
        name = in_slice(self.scope, name)
        if self.lake.catalog[name].people.named_in:
            raise ValueError(f"{name} names people, so no report may read it")
        if (name, where) not in self._tables:
            rows = self.lake.first_rows(name, limit, where).to_pandas()
            # A table of an earlier version may lack a column.
            self._tables[name, where] = rows.reindex(columns=self.lake.catalog[name].names)
        return self._tables[name, where]

    def count(self, name: str) -> int:
        return self.lake.count(in_slice(self.scope, name))

    def is_above_chance(self, name: str) -> bool:
        found = {
            finding.finding: finding.verdict for finding in stored_findings(self.lake, self.scope)
        }
        return found.get(name) == Verdict.ABOVE_CHANCE

    def shareable(self, name: str) -> pd.DataFrame:
        """The rows of a table that stand on enough people."""
        if not (people := self.lake.catalog[name].people.counted_in):
            raise ValueError(f"{name} does not count the people behind its rows")
        return self.whole(name, f"`{people}` >= {self.min_people:d}")
