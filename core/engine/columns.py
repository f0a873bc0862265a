"""Column expressions that give the same values on both engines, and for any partitioning."""

from collections.abc import Callable
from typing import Any

from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.functions import pandas_udf

from habitus.engine.choice import EMBEDDED, choose
from habitus.model.selection import WEEKENDS, Selection
from habitus.model.span import Span
from habitus.model.units import (
    DAY_US,
    FIRST_MONDAY_US,
    HOUR_US,
    MINUTE_US,
    SECOND_US,
    WEEKDAYS,
)
from habitus.udfs.shared.clock import settle_columns

_SETTLED = T.StructType(
    [T.StructField("instant_us", T.DoubleType()), T.StructField("offset_s", T.DoubleType())]
)


def quoted(name: str) -> Column:
    """The column of exactly this name, whatever characters it holds."""
    return F.col(f"`{name.replace('`', '``')}`")


def hash_of(*columns: str | Column) -> Column:
    """`xxhash64`, for a `select` or a `withColumn`.

    Sail replaces a column that is constant in a file with a literal, and crashes if it has to hash
    only literals. So it also gets a null that is computed from a random number: that cannot become
    a literal, and a null does not change the hash.
    """
    null = [(F.rand() + 1e300).try_cast("int")] if choose().name == EMBEDDED else []
    return F.xxhash64(*columns, *null)


def steady(aggregate: Column) -> Column:
    """An aggregate to ten digits, as a float's last bits depend on the order of addition."""
    digits = F.when(F.abs(aggregate) >= 1, F.format_string("%.9e", aggregate).try_cast("double"))
    return F.coalesce(digits, F.round(aggregate, 10))


def mean(column: str | Column) -> Column:
    """The mean, the same for any partitioning."""
    return steady(F.avg(column))


def ratio(numerator: Column, denominator: Column) -> Column:
    """The quotient, or null where the denominator is 0."""
    return numerator / F.nullif(denominator, F.lit(0.0))


def nearest_whole(value: Column) -> Column:
    """Round to a whole number, with halves to the even one. The engines' `rint` differ on those."""
    rounded = F.rint(value)
    return F.when(F.abs(value - rounded) == 0.5, 2 * F.rint(value / 2)).otherwise(rounded)


def on_the_globe(lat: Column, lon: Column) -> Column:
    """Whether coordinates are possible. (0, 0) is what devices write when they have none."""
    return lat.between(-90, 90) & lon.between(-180, 180) & ((lat != 0) | (lon != 0))


def wall_clock_us(zoneless: Column) -> Column:
    """Microseconds since 1970 of a TIMESTAMP_NTZ, whatever the session's time zone."""
    return (
        F.unix_date(zoneless.cast("date")).cast("bigint") * DAY_US
        + F.hour(zoneless).cast("bigint") * HOUR_US
        + F.minute(zoneless).cast("bigint") * MINUTE_US
        + (F.date_part(F.lit("SECOND"), zoneless) * SECOND_US).cast("bigint")
    )


def settled(
    clock_us: Column,
    written_s: Column,
    stated_s: Column,
    zone: Column,
    not_before_us: Column | None = None,
) -> Column:
    """A struct of instant_us and offset_s, as doubles, by the rules of `udfs.shared.clock`."""
    as_udf: Callable[..., Any] = pandas_udf  # Its stubs ask for the deprecated function type.
    # An engine would call a deterministic function again for each field and each filter.
    call = as_udf(settle_columns, _SETTLED).asNondeterministic()
    numbers = clock_us, written_s, stated_s, F.lit(not_before_us)
    found: Column = call(*(number.cast("double") for number in numbers), zone.cast("string"))
    return found


def local_clock_us() -> Column:
    """The local time of a row of an input table, in microseconds since 1970 on that clock."""
    return F.unix_micros("time") + F.col("utc_offset_s").cast("bigint") * SECOND_US


def local_day() -> Column:
    """The local date of a row of an input table, counted from 1970."""
    return F.floor(local_clock_us() / DAY_US)


def within(span: Span) -> Column:
    """Whether a row of an input table begins on one of the span's local dates."""
    return local_day().between(*span.day_numbers)


def on_days_of(selection: Selection) -> Column:
    """Whether a row of an input table begins on one of the selection's local dates."""
    is_weekend = F.pmod(local_day() - FIRST_MONDAY_US // DAY_US, F.lit(7)) >= WEEKDAYS
    kind = is_weekend if selection.days == WEEKENDS else ~is_weekend
    return within(selection.span) & kind if selection.days else within(selection.span)
