"""How a table is declared. Writes, UDFs, `show` and the reference docs all read the declaration."""

from dataclasses import dataclass
from typing import NamedTuple


class Column(NamedTuple):
    """A column: its name, its Spark SQL type and its comment."""

    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class People:
    """What a table says about people. `forget`, the report and `publish` follow this."""

    # The columns that hold a person's id, or an array of ids.
    named_in: tuple[str, ...] = ()
    # The columns that hold a place or a label from the data, which may be one person's alone.
    labels: tuple[str, ...] = ()
    # The column that counts the people behind a row, or gives a number that they reach at least.
    # Without it, nothing of the table is shared.
    counted_in: str | None = None
    # The columns that may tell of one person, however many the row stands on.
    withheld: tuple[str, ...] = ()
    # Whether its labels are places that no table may name while few people are counted here.
    hides_labels: bool = False
    # Values that stand on fewer people than their row: each one's column, and that of its people.
    also_counted: tuple[tuple[str, str], ...] = ()

    @property
    def is_shareable(self) -> bool:
        """Whether its rows may leave the lake, where they stand on enough people."""
        return bool(self.counted_in) and not (self.named_in or self.hides_labels)

    @property
    def has_loose_labels(self) -> bool:
        """Whether it holds labels, and does not say whose they are."""
        return bool(self.labels) and not self.named_in


@dataclass(frozen=True)
class Table:
    """A table of the lake. `order` is how `show` and `export` sort it; `-name` is descending."""

    name: str
    comment: str
    columns: tuple[Column, ...]
    order: tuple[str, ...]
    people: People
    # The prefixes of its columns `lat` and `lon` for GeoJSON: one for points, two for lines.
    positions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        people = self.people
        declared = {*people.named_in, *people.labels, *people.withheld, people.counted_in} - {None}
        if not declared <= set(self.names):
            raise ValueError(f"{self.name} has no column {declared - set(self.names)}")

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}

    def ddl(self, *names: str) -> str:
        """The Spark schema of the named columns, or of all."""
        return ", ".join(f"`{name}` {self.types[name]}" for name in names or self.names)


USER_ID = Column("user_id", "string", "The person, card or device")
AT_LEAST_USERS = Column("users", "bigint", "At least so many users are behind it")
BY_USER = People(named_in=("user_id",))
COUNTS_USERS = People(counted_in="users")
NOBODY = People()
