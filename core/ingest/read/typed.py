"""Reads inputs whose columns have types: Parquet, Delta and DataFrames."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from habitus.engine.base import SOURCE
from habitus.engine.columns import quoted
from habitus.engine.frames import each_partition
from habitus.ingest.options import Options
from habitus.ingest.read.fields import Matcher
from habitus.ingest.read.text import user_in_name
from habitus.ingest.time.written import NUMBER_FIELDS, TIME_FIELDS, parts_schema, typed_parts
from habitus.udfs.ingest.timestamps import with_times


def named(rows: DataFrame, source: str) -> DataFrame:
    """`rows` with where they came from."""
    return rows.withColumn(SOURCE, F.lit(source))


def _as_text(value: Column, kind: T.DataType) -> Column:
    """An id or label as it would be typed: pandas turns whole numbers into floats beside a gap."""
    if isinstance(kind, T.FloatType | T.DoubleType):
        whole = value.try_cast("bigint")
        return F.when(whole == value, whole.cast("string")).when(
            ~F.isnan(value), value.cast("string")
        )
    if isinstance(kind, T.BinaryType):
        return F.when(F.is_valid_utf8(value.cast("string")), value.cast("string")).otherwise(
            F.hex(value)
        )
    return (
        F.when(F.trim(value) != "", F.trim(value))
        if isinstance(kind, T.StringType)
        else value.cast("string")
    )


def read_typed(
    rows: DataFrame, label: str, path_of: Callable[[str], str], matcher: Matcher, options: Options
) -> tuple[DataFrame, dict[str, str]]:
    """The same columns as text files give, from `named` rows; and the column of each field."""
    columns = [each for each in rows.schema if each.name != SOURCE]
    chosen = {
        field: columns[at]
        for field, at in matcher.match([each.name for each in columns], label).items()
    }
    selected = {
        "source": quoted(SOURCE),
        "fault": F.lit(None).cast("string"),
        "line": F.lit(None).cast("string"),
    }
    text_times = []
    for field, each in chosen.items():
        value = quoted(each.name)
        selected[field] = _as_text(value, each.dataType)
        if isinstance(each.dataType, T.NumericType) and field in NUMBER_FIELDS + TIME_FIELDS:
            selected[f"{field}_number"] = value.cast("double")
        if field in TIME_FIELDS:
            parts = (
                None
                if options.time_format and _is_bare(each)
                else typed_parts(field, value, each.dataType, options)
            )
            selected |= parts or {}
            text_times += [] if parts else [field]
    fields = rows.select(*(value.alias(name) for name, value in selected.items()))
    if options.user_from_filename:
        fields = _with_user(fields, rows, path_of, options.user_from_filename)
    if text_times:
        schema = ", ".join([fields.schema.toDDL(), *parts_schema(text_times)])
        pattern = options.time_format
        fields = each_partition(fields, with_times, schema, fields=text_times, pattern=pattern)
    return fields, {field: each.name for field, each in chosen.items()}


def _is_bare(column: T.StructField) -> bool:
    return isinstance(column.dataType, T.NumericType)


def _with_user(
    fields: DataFrame, rows: DataFrame, path_of: Callable[[str], str], pattern: str
) -> DataFrame:
    sources = [source for (source,) in rows.select(quoted(SOURCE)).distinct().collect()]
    users = [(source, user_in_name(path_of(source), pattern)) for source in sources]
    table = fields.sparkSession.createDataFrame(users, "source string, user string")
    return fields.join(F.broadcast(table), "source", "left")
