"""What a job's section of the report may read, and what it gives back.

Each job's `report` module defines QUESTION, which the section answers; TERMS, its glossary;
HEADLINE, the names of the findings that may be its headline, best first; and `charts(source)`.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from habitus.jobs.shared.figures.canvas import Drawing
from habitus.lake.findings import stored_findings
from habitus.lake.sharing import Sharing
from habitus.model.findings import Finding, Verdict

_MAX_ROWS = 20_000


class Chart(NamedTuple):
    """A figure of the report.

    `name` is used in file names, `title` states what the figure shows, and `reading` says how to
    read it. A chart that `is_detail` is folded away until the reader opens it.
    """

    name: str
    title: str
    reading: str
    drawing: Drawing
    is_detail: bool = False


@dataclass
class Source:
    """Reads a lake's tables for the report, giving only the rows that are safe to share.

    A missing table reads as empty.
    """

    sharing: Sharing
    _is_usable: dict[str, bool] = field(default_factory=dict)

    @property
    def min_people(self) -> int:
        return self.sharing.min_people

    @cached_property
    def findings(self) -> list[Finding]:
        stored = stored_findings(self.sharing.lake, self.sharing.scope)
        return [each for each in stored if each.finding not in self.sharing.withheld_findings]

    def is_above_chance(self, name: str) -> bool:
        return any(f.finding == name and f.verdict == Verdict.ABOVE_CHANCE for f in self.findings)

    def has(self, name: str) -> bool:
        """Whether the table can be read: it exists, is not outdated, and was not emptied."""
        if name not in self._is_usable:
            self._is_usable[name] = not self.sharing.obstacle(name)
        return self._is_usable[name]

    def rows(self, name: str, where: str = "true", limit: int = _MAX_ROWS) -> pd.DataFrame:
        """The first `limit` rows that meet the SQL condition, in the table's declared order."""
        declared = self.sharing.table(name).names
        if not self.has(name):
            return pd.DataFrame(columns=declared)
        # A table of an earlier version may lack a column.
        return _as_pandas(self.sharing.first_rows(name, limit, where)).reindex(columns=declared)

    def pooled(
        self, name: str, key: str, columns: str, people: str, where: str = "true"
    ) -> pd.DataFrame:
        """The table grouped by the SQL expression `key`, keeping groups with enough people.

        The result has the key as `step`, the SQL aggregates `columns`, and `users`. `people` says
        how to combine the rows' counts of users: `sum` if no user is in two rows, and otherwise
        `max`.
        """
        if not self.has(name):
            return pd.DataFrame()
        return _as_pandas(self.sharing.pooled(name, key, columns, people, where))


def _as_pandas(table: pa.Table) -> pd.DataFrame:
    """Convert with null strings as None. pandas would use NaN, which is truthy and prints "nan"."""
    rows = table.to_pandas()
    for name in (each.name for each in table.schema if pa.types.is_string(each.type)):
        rows[name] = pd.Series(table[name].to_pylist(), dtype=object)
    return rows
