"""`--where` and `--sort` on one table, for `show` and `export`."""

from collections.abc import Sequence

from habitus.lake.lake import Lake
from habitus.model.errors import HabitusError, unknown
from habitus.model.schema import Table


def condition(lake: Lake, name: str, where: str | None) -> str:
    """The store's SQL for the rows that fit a user's predicate."""
    if where is None:
        return "true"
    from habitus.model.predicate import predicate

    return predicate(where, _stored_types(lake, name), for_spark=lake.store.speaks_spark).sql


def chosen_rows(lake: Lake, name: str, where: str | None, sort: Sequence[str]) -> str:
    """The store's SQL for those rows, in order. `sort` has items such as `days` and `-days`."""
    keys = [key for item in sort for key in item.split(",")]
    table, types = lake.catalog[name], _stored_types(lake, name)
    return lake.in_order(name, condition(lake, name, where), [_key(k, table, types) for k in keys])


def _stored_types(lake: Lake, name: str) -> dict[str, str]:
    stored = lake.require(name).columns
    return {name: kind for name, kind in lake.catalog[name].types.items() if name in stored}


def _key(typed: str, table: Table, types: dict[str, str]) -> str:
    name, _, way = typed.strip().lower().replace(":", " ").partition(" ")
    is_falling, name = name.startswith("-") or way.strip() == "desc", name.removeprefix("-")
    if name not in types or way.strip() not in ("", "asc", "desc"):
        raise unknown(f"column of {table.name} to --sort by called", typed, types)
    if types[name].startswith(("map", "array<struct")):
        raise HabitusError(f"The column {name} has no order; give --sort another.")
    return f"-{name}" if is_falling else name
