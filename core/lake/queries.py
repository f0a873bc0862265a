"""SQL on one table, with a user's `--where` and `--sort`."""

from collections.abc import Sequence
from dataclasses import dataclass

from habitus.engine.delta.store import Store
from habitus.model.errors import HabitusError, unknown
from habitus.model.schema import Table


def in_order(table: Table, where: str = "true", first: Sequence[str] = ()) -> str:
    """The SQL for a table's rows, sorted by the keys `first` and then in its declared order.

    A key is a column's name, or `-name` for descending order.
    """
    keys = [
        f"`{key[1:]}` DESC NULLS LAST" if key[0] == "-" else f"`{key}` ASC NULLS {nulls}"
        for own, nulls in ((first, "LAST"), (table.order, "FIRST"))
        for key in own
    ]
    order = f" ORDER BY {', '.join(keys)}" if keys else ""
    return f"SELECT * FROM {{table}} WHERE {where}{order}"


@dataclass(frozen=True)
class Queried:
    """A table that is ready for SQL: its declaration, its store, and the columns it has there."""

    table: Table
    store: Store
    columns: Sequence[str]

    @property
    def types(self) -> dict[str, str]:
        return {name: kind for name, kind in self.table.types.items() if name in self.columns}

    def condition(self, where: str | None) -> str:
        """The store's SQL for the rows that fit a user's predicate."""
        if where is None:
            return "true"
        from habitus.model.predicate import predicate

        return predicate(where, self.types, for_spark=self.store.speaks_spark).sql

    def chosen_rows(self, where: str | None, sort: Sequence[str]) -> str:
        """The store's SQL for the rows that fit `where`, sorted by keys such as `days`, `-days`."""
        keys = [_key(key, self.table, self.types) for item in sort for key in item.split(",")]
        return in_order(self.table, self.condition(where), keys)

    def count(self, where: str | None = None) -> int:
        sql = f"SELECT count(*) FROM {{table}} WHERE {self.condition(where)}"
        return int(self.store.query(self.table.name, sql)[0][0].as_py())


def _key(typed: str, table: Table, types: dict[str, str]) -> str:
    """Check a `--sort` key, such as `days desc`, and return it as `days` or `-days`."""
    name, _, way = typed.strip().lower().replace(":", " ").partition(" ")
    is_falling, name = name.startswith("-") or way.strip() == "desc", name.removeprefix("-")
    if name not in types or way.strip() not in ("", "asc", "desc"):
        raise unknown(f"column of {table.name} to --sort by called", typed, types)
    if types[name].startswith(("map", "array<struct")):
        raise HabitusError(f"The column {name} has no order; give --sort another.")
    return f"-{name}" if is_falling else name
