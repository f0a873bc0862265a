"""How a table is declared. Writes, UDFs, `show` and the reference docs all read the declaration."""

from dataclasses import dataclass
from typing import NamedTuple


class Column(NamedTuple):
    """A column: its name, its Spark SQL type and its comment."""

    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    """A table of the lake. `order` is how `show` and `export` sort it; `-name` is descending."""

    name: str
    comment: str
    columns: tuple[Column, ...]
    order: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def ddl(self, *names: str) -> str:
        """The Spark schema of the named columns, or of all."""
        types = {column.name: column.type for column in self.columns}
        return ", ".join(f"`{name}` {types[name]}" for name in names or self.names)


USER_ID = Column("user_id", "string", "The person, card or device")
