"""A declared table's schema in Arrow's types, found with no engine."""

import re

import pyarrow as pa

from habitus.model.schema import Table

_SIMPLE = {
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "double": pa.float64(),
    "int": pa.int32(),
    "string": pa.string(),
    "timestamp": pa.timestamp("us", "UTC"),
}


def arrow_schema(table: Table) -> pa.Schema:
    return pa.schema(
        pa.field(name, _arrow_type(kind), metadata={"comment": comment})
        for name, kind, comment in table.columns
    )


def _arrow_type(kind: str) -> pa.DataType:
    """Arrays may hold anything; maps and structs hold simple types."""
    if not (nested := re.fullmatch(r"(\w+)<(.*)>", kind)):
        return _SIMPLE[kind]
    if nested[1] == "array":
        return pa.list_(pa.field("element", _arrow_type(nested[2])))
    if nested[1] == "map":
        return pa.map_(*map(_arrow_type, nested[2].split(",")))
    fields = (field.split(":") for field in nested[2].split(","))
    return pa.struct((name, _arrow_type(inner)) for name, inner in fields)


def without_views(kind: pa.DataType) -> pa.DataType:
    """The same type with plain strings. DataFusion gives views of them, which few kernels take."""
    if pa.types.is_map(kind):
        return pa.map_(without_views(kind.key_type), without_views(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct((field.name, without_views(field.type)) for field in kind)
    return pa.string() if pa.types.is_string_view(kind) else kind
