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
    """Which columns of a table are personal. `forget`, the report and `publish` rely on this."""

    # The columns that hold a person's id, or an array of ids.
    named_in: tuple[str, ...] = ()
    # The columns that hold a place or a label from the data, which may identify one person.
    labels: tuple[str, ...] = ()
    # The column with the number of people behind each row, or a lower bound on that number. A table
    # without such a column is never shared.
    counted_in: str | None = None
    # The columns that are never shared, as they may reveal one person even in a row about many.
    withheld: tuple[str, ...] = ()
    # Whether the table lists private homes. No shared row of any table may name one of these places
    # while its count in `counted_in` is below the minimum number of people.
    hides_labels: bool = False
    # Pairs of a value's column and the column that counts the people behind that value, for values
    # that are based on fewer people than the rest of their row.
    also_counted: tuple[tuple[str, str], ...] = ()

    @property
    def is_shareable(self) -> bool:
        """Whether the report and `publish` may show those rows that count enough people."""
        return bool(self.counted_in) and not (self.named_in or self.hides_labels)

    @property
    def has_loose_labels(self) -> bool:
        """Whether the table has labels but no user ids, so `forget` cannot tell whose they are."""
        return bool(self.labels) and not self.named_in


@dataclass(frozen=True)
class Table:
    """A table of the lake. `order` is how `show` and `export` sort it; `-name` is descending."""

    name: str
    comment: str
    columns: tuple[Column, ...]
    order: tuple[str, ...]
    people: People
    # For GeoJSON, the prefixes of the coordinate columns: ("home_",) means `home_lat` and
    # `home_lon`. One prefix gives points, and two give lines.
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
