"""The one rule for what may leave the lake, which the report and `publish` both follow.

A table is private unless it has no user ids and counts the people behind each row. A row of such a
table is shared if its count is at least `min_people` and it names no private home.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from habitus.lake.lake import Lake
from habitus.lake.queries import in_order
from habitus.lake.runs import Run
from habitus.model.findings import FINDINGS
from habitus.model.schema import Table
from habitus.model.selection import in_slice

_GENERAL_KEYS = ("seed", "since", "until", "days")
# The settings whose text is one of a few words, or the name of a column.
_CHOICES = ("profiles.naming", "compare.by", "regularity.start", "usage.visit_scene")
_PLACE_COLUMNS = {"location_id", "origin", "destination"}
_FINDINGS_ON_PLACES = ("movement.busiest_place", "movement.busiest_flow")


@dataclass(frozen=True)
class Sharing:
    """What may be shared of the results of a lake, or of its slice `scope`."""

    lake: Lake
    min_people: int
    scope: str | None = None

    def table(self, name: str) -> Table:
        return self.lake.catalog[in_slice(self.scope, name)]

    def obstacle(self, name: str) -> str | None:
        """Why nothing of a shareable table can be shared now, if that is so."""
        table = self.table(name)
        if not (self.lake.has(table.name) and self.lake.store.is_whole(table.name)):
            return "it is missing"
        if table.people.counted_in not in self.lake.require(table.name).columns:
            return "it is from an earlier version"
        return "`forget` has emptied it" if self.lake.is_emptied(table.name) else None

    def sql(self, name: str, where: str = "true") -> str:
        """The query for the rows that count enough people. Pass its result to `screened`."""
        table = self.table(name)
        if not table.people.is_shareable:
            raise ValueError(f"{name} is private")
        return in_order(table, f"`{table.people.counted_in}` >= {self.min_people:d} AND ({where})")

    def screened(self, name: str, rows: pa.Table) -> pa.Table:
        """Remove what `sql` cannot: rows that name a private home, and columns that are withheld.

        A value with its own count of people (`People.also_counted`) becomes null if that is too
        low.
        """
        people = self.table(name).people
        if self.lacks_homes_for(name):
            rows = rows.slice(0, 0)
        if name == FINDINGS.name:
            withheld = pa.array(self.withheld_findings, pa.string())
            rows = rows.filter(pc.invert(pc.is_in(rows["finding"], withheld)))
        for label in people.labels:
            if label in rows.column_names and pa.types.is_string(rows[label].type):
                rows = rows.filter(pc.invert(pc.is_in(rows[label], self._hidden_places)))
        for value, count in people.also_counted:
            kept = pc.if_else(pc.greater_equal(rows[count], self.min_people), rows[value], None)
            rows = rows.set_column(rows.column_names.index(value), value, kept).drop_columns(count)
        return rows.drop_columns([*set(people.withheld) & set(rows.column_names)])

    def first_rows(self, name: str, limit: int, where: str = "true") -> pa.Table:
        sql = f"{self.sql(name, where)} LIMIT {limit:d}"
        return self.screened(name, self.lake.store.query(self.table(name).name, sql))

    def pooled(self, name: str, key: str, columns: str, people: str, where: str) -> pa.Table:
        """Group rows by the SQL expression `key`, and keep the groups that count enough people.

        The result has `key` as `step`, the SQL aggregates `columns`, and `users`. `people` is the
        aggregate for `users`: `sum` if nobody is counted in two rows of a group, and otherwise
        `max`, which gives a lower bound.
        """
        table = self.table(name)
        if not table.people.is_shareable or table.people.labels:
            raise ValueError(f"{name} is private, or has labels")
        users = f"{people}(`{table.people.counted_in}`)"
        sql = (
            f"SELECT {key} AS step, {columns}, {users} AS users FROM {{table}} WHERE {where} "
            f"GROUP BY 1 HAVING {users} >= {self.min_people:d} ORDER BY 1"
        )
        return self.lake.store.query(table.name, sql)

    @property
    def withheld_findings(self) -> tuple[str, ...]:
        """In a slice, a sentence about a place may name the home of someone outside the slice."""
        return _FINDINGS_ON_PLACES if self.scope else ()

    def lacks_homes_for(self, name: str) -> bool:
        """Whether the table names places, and the lake does not know which are private homes."""
        return not self._knows_homes and bool(_PLACE_COLUMNS & {*self.table(name).people.labels})

    @cached_property
    def _knows_homes(self) -> bool:
        return all(
            self.lake.has(table.name) and not self.lake.is_emptied(table.name)
            for table in self._home_tables(None)
        )

    @cached_property
    def _hidden_places(self) -> pa.Array:
        """The ids of the private homes that have fewer than `min_people` residents.

        Those of the whole lake count too, as a slice may hold a home's guests but not its resident.
        """
        found = []
        for table in {*self._home_tables(None), *self._home_tables(self.scope)}:
            if self.lake.has(table.name):
                few = f"`{table.people.counted_in}` < {self.min_people:d}"
                found += self.lake.store.query(table.name, in_order(table, few))[0].chunks
        return pa.chunked_array(found, pa.string()).combine_chunks()

    def _home_tables(self, scope: str | None) -> list[Table]:
        catalog = self.lake.catalog
        tables = (catalog[in_slice(scope, name)] for name in catalog.names_in(scope))
        return [table for table in tables if table.people.hides_labels]


def shareable_settings(run: Run) -> dict[str, Any]:
    """A run's settings by their full names, except free text, which may name a person or a path."""

    def is_plain(value: object) -> bool:
        if isinstance(value, list):
            return all(map(is_plain, value))
        return isinstance(value, int | float)

    values = json.loads(run.settings)
    return {key: values[key] for key in _GENERAL_KEYS if values.get(key) is not None} | {
        f"{job}.{key}": value
        for job, own in values.items()
        if isinstance(own, dict)
        for key, value in own.items()
        if is_plain(value) or f"{job}.{key}" in _CHOICES
    }
