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
from habitus.model.schema import Table
from habitus.model.selection import in_slice

_DAYS = ("seed", "since", "until", "days")
# The settings whose text is one of a few words, or the name of a column.
_CHOICES = ("profiles.naming", "compare.by", "regularity.start", "usage.visit_scene")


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

    @cached_property
    def _hidden_places(self) -> pa.Array:
        """The ids of the private homes that have fewer than `min_people` residents."""
        found = []
        for table in map(self.table, self.lake.catalog.names_in(self.scope)):
            if table.people.hides_labels and self.lake.has(table.name):
                few = f"`{table.people.counted_in}` < {self.min_people:d}"
                found += self.lake.store.query(table.name, in_order(table, few))[0].to_pylist()
        return pa.array(found, pa.string())


def shareable_settings(run: Run) -> dict[str, Any]:
    """A run's settings by their full names, except free text, which may name a person or a path."""

    def is_plain(value: object) -> bool:
        if isinstance(value, list):
            return all(map(is_plain, value))
        return isinstance(value, int | float)

    values = json.loads(run.settings)
    return {key: values[key] for key in _DAYS if values.get(key) is not None} | {
        f"{job}.{key}": value
        for job, own in values.items()
        if isinstance(own, dict)
        for key, value in own.items()
        if is_plain(value) or f"{job}.{key}" in _CHOICES
    }
