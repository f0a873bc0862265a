"""Converts pandas, polars and Arrow tables to an engine's DataFrames, and results back."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from habitus.api import memory
from habitus.api.columns import require_columns
from habitus.api.frames import renamed
from habitus.engine.choice import session
from habitus.engine.delta.types import arrow_schema
from habitus.ingest.read.fields import attribute_name
from habitus.ingest.records.users import RESERVED
from habitus.model.errors import HabitusError
from habitus.model.inputs import with_attributes
from habitus.model.schema import Table
from habitus.udfs.ingest.labels import as_text
from habitus.udfs.shared.arrow import whole

# The columns of results that hold the ids of places.
PLACE_COLUMNS = ("location_id", "source", "target", "origin", "destination", "home", "work")
# For each id column of an input, the columns of results that hold those ids.
_IDS = {
    "user_id": ("user_id",),
    "user_a": ("user_id", "user_a", "user_b", "members"),
    "location_id": PLACE_COLUMNS,
}


def to_engine(table: Any, declared: Table, timezone: str | None = None) -> DataFrame:
    """A DataFrame of the `declared` columns that `table` has, with times as instants and offsets.

    A Spark DataFrame is returned unchanged.
    """
    if isinstance(table, DataFrame):
        return table
    present = memory.column_names(table)
    names = [name for name in declared.names if name in present]
    if "time" in declared.names:
        require_columns([*declared.people.named_in, "time"], present)
    rows = memory.to_arrow(table, {name: name for name in names})
    if "time" in names:
        rows = memory.with_local_clock(rows, timezone)
        instants = {"time_us": "time", "end_us": "end_time"}
        rows = rows.rename_columns([instants.get(name, name) for name in rows.column_names])
    schema = arrow_schema(declared)
    columns = {name: _as(whole(rows[name]), schema.field(name)) for name in rows.column_names}
    return session().createDataFrame(pa.table(columns), declared.ddl(*columns))


def _as(column: pa.Array, field: pa.Field) -> pa.Array:
    """Cast a column to the type of `field`. NaN becomes null in a column of floats."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    try:
        if pa.types.is_floating(field.type):
            return pa.array(column.cast(field.type).to_numpy(False), from_pandas=True)
        return as_text(column) if field.type == pa.string() else column.cast(field.type)
    except pa.ArrowException:
        raise HabitusError(
            f"The column {field.name} is {column.type}; make it {field.type}."
        ) from None


def has_gaps(table: Any, name: str) -> bool:
    """Whether a column has nulls or is absent. For Spark it is always true, to spare a query."""
    library = memory.library_of(table)
    if library == "pyspark" or name not in memory.column_names(table):
        return True
    column = table[name]
    if library == "pandas":
        return bool(column.hasnans)
    return bool(column.null_count() if library == "polars" else column.null_count)


def back_to(table: Any, *, keeps_places: bool) -> Callable[[DataFrame], Any]:
    """A function that converts a result to the library of `table`, restoring integer ids.

    The engine holds all ids as text. `keeps_places` says that the results' places are the table's
    own, and not made from coordinates, so that their ids can be restored too.
    """
    if isinstance(table, DataFrame):
        return lambda frame: frame
    names = [name for name in _IDS if name in memory.column_names(table)]
    given = memory.to_arrow(table[:100], {name: name for name in names}).schema
    types = {
        name: field.type
        for field in given
        if pa.types.is_integer(field.type) and (keeps_places or field.name != "location_id")
        for name in _IDS[field.name]
    }
    example = table[:0]

    def convert(frame: DataFrame) -> Any:
        rows = frame.toArrow()
        for at, field in enumerate(rows.schema):
            if kind := types.get(field.name):
                own = pa.list_(kind) if pa.types.is_list(field.type) else kind
                with suppress(pa.ArrowInvalid):  # The ids of cells and zones stay text.
                    rows = rows.set_column(at, field.name, rows[at].cast(own))
        return memory.like(rows, example)

    return convert


def attributes(table: Any) -> tuple[DataFrame, Table]:
    """The caller's table of users as a DataFrame, and its declaration.

    Columns are renamed as ingest would rename them.
    """
    present = memory.column_names(table)
    require_columns(["user_id"], present)
    names = {attribute_name(str(name)): name for name in present if name != "user_id"}
    if taken := set(RESERVED).intersection(names):
        raise HabitusError(f"The attribute {min(taken)} has a name that habitus uses; rename it.")
    if isinstance(table, DataFrame):
        rows = renamed(table, {"user_id": "user_id"} | names)
    else:
        found = memory.to_arrow(table, {"user_id": "user_id"} | names)
        columns = {name: _as(whole(found[name]), _plain(found.field(name))) for name in names}
        ids = _as(whole(found["user_id"]), pa.field("user_id", pa.string()))
        rows = session().createDataFrame(pa.table({"user_id": ids} | columns))
    if rows.select("user_id").distinct().count() < rows.count():
        raise HabitusError("A user has several rows in users; give one row for each person.")
    rows = rows.withColumn("user_id", rows["user_id"].cast("string"))
    return rows, with_attributes(dict(rows.dtypes[1:]))


def _plain(field: pa.Field) -> pa.Field:
    """The field with its type widened to one that attributes may have, or else to text."""
    kinds = {
        pa.types.is_integer: pa.int64(),
        pa.types.is_floating: pa.float64(),
        pa.types.is_boolean: pa.bool_(),
        pa.types.is_date: pa.date32(),
    }
    return field.with_type(
        next((to for fits, to in kinds.items() if fits(field.type)), pa.string())
    )
