"""What each row's times and numbers say as written, before any choice that needs all rows.

A time field has the parts `<field>_form`, `<field>_month_first`, `<field>_day_first` and
`<field>_offset`; a number field has `<field>_number`. A typed column's text is made only when
it is looked at, so checks ask for its value first.
"""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from habitus.engine.columns import nearest_whole, wall_clock_us
from habitus.engine.frames import with_columns
from habitus.ingest.options import Options
from habitus.model.units import DAY_US, SECOND_US, midnight_us
from habitus.native.ingest import CLOCK_ONLY, DATE_ONLY, DATE_TIME, UNREADABLE
from habitus.udfs.ingest.timestamps import PARTS

TIME_FIELDS = ("date", "time", "end", "exit_time")
NUMBER_FIELDS = ("lat", "lon", "offset", "duration", "count")
READINGS = ("month_first", "day_first")
# A number that is too small to be a Unix time.
RELATIVE = max(UNREADABLE, DATE_TIME, DATE_ONLY, CLOCK_ONLY) + 1
_MIN_UNIX_S = 1e8
_MAX_CLOCK_US = 2.5e17


def parts_schema(fields: list[str]) -> list[str]:
    return [f"{field}_{part} {kind}" for field in fields for part, kind in PARTS.items()]


def _parts(field: str, form: Column, clock_us: Column, offset_s: Column) -> dict[str, Column]:
    values = form, clock_us, clock_us, offset_s
    return {
        f"{field}_{part}": value.cast(kind)
        for (part, kind), value in zip(PARTS.items(), values, strict=True)
    }


def typed_parts(
    field: str, value: Column, kind: T.DataType, options: Options
) -> dict[str, Column] | None:
    """The parts of a typed column, or None where it has to be read as text."""
    nothing = F.lit(None)
    if isinstance(kind, T.NumericType) and field != "date":
        return _parts(field, F.lit(UNREADABLE), nothing, nothing)
    if isinstance(kind, T.TimestampType) and options.clock != "local":
        clock_us, offset_s = F.unix_micros(value), F.lit(0)
    elif isinstance(kind, T.TimestampType | T.TimestampNTZType | T.DateType):
        clock_us, offset_s = wall_clock_us(value.cast("timestamp_ntz")), nothing
    else:
        return None
    form = DATE_ONLY if isinstance(kind, T.DateType) else DATE_TIME
    parts = _parts(field, F.when(value.isNull(), UNREADABLE).otherwise(form), clock_us, offset_s)
    return parts | {f"{field}_number": nothing.cast("double")}


def _number(field: str) -> Column:
    text = F.replace(F.col(field), F.lit("−"), F.lit("-"))
    number = F.replace(text, F.lit(","), F.lit(".")).try_cast("double")
    if field in ("lat", "lon"):
        point = F.regexp_extract(
            text, r"POINT\s*Z?\s*\(\s*([^\s)]+)\s+([^\s)]+)", 2 if field == "lat" else 1
        )
        return F.when(text.contains("("), point.try_cast("double")).otherwise(number)
    # 1,200 is a thousand in one country and one in another.
    return F.when(~(text.contains(",") & text.rlike(r"^[1-9]\d{0,2},\d{3}$")), number)


def _offset_on_a_clock_s(options: Options) -> Column:
    """An offset written as +05:30, UTC-7 or Z. +0530 is one too, as it cannot be minutes."""
    text = F.col("offset")
    sign, hours, minutes = (
        F.regexp_extract(text, r"^(?:UTC|GMT)?([+-]?)(\d\d?):?(\d\d)?$", group)
        for group in (1, 2, 3)
    )
    seconds = hours.try_cast("int") * 3600 + F.coalesce(minutes.try_cast("int"), F.lit(0)) * 60
    like_a_clock = F.col("offset_number").isNull()
    if "offset" not in options.unit:
        like_a_clock |= (F.length(text) == 5) & text.rlike(r"^[+-]\d{4}$")
    return F.when(text.isin("Z", "UTC", "GMT"), 0).when(
        like_a_clock, F.when(sign == "-", -seconds).otherwise(seconds)
    )


def _numeric_time(field: str, options: Options, *, dated: bool) -> dict[str, Column]:
    """The parts of a time that is a number: from `--origin`, from its date, or since 1970."""
    number, form = F.col(f"{field}_number"), F.col(f"{field}_form")
    unit_s = options.seconds_per(field) or options.seconds_per("time")
    if options.origin or unit_s:
        elapsed_us = number * (unit_s or 1) * SECOND_US
    else:  # Between 1990 and now, each unit has a range of its own.
        elapsed_us = number * F.when(number < 1e11, 1e6).when(number < 1e14, 1e3).when(
            number < 1e17, 1.0
        ).otherwise(1e-3)
    # Days are spreadsheet serials, which are not exact to the microsecond.
    step_us = SECOND_US if unit_s and unit_s >= 3600 else 1
    elapsed_us = F.when(
        F.abs(elapsed_us) < _MAX_CLOCK_US,
        nearest_whole(elapsed_us / step_us).cast("bigint") * step_us,
    )
    if options.origin:
        found = _parts(
            field, F.lit(DATE_TIME), elapsed_us + midnight_us(options.origin), F.lit(None)
        )
    else:
        is_unix = elapsed_us >= _MIN_UNIX_S * SECOND_US
        kind = F.when(is_unix, DATE_TIME).otherwise(CLOCK_ONLY if dated and unit_s else RELATIVE)
        found = _parts(
            field, kind, elapsed_us, F.when(is_unix & F.lit(options.clock != "local"), 0)
        )
    applies = elapsed_us.isNotNull() & (F.lit(bool(options.origin)) | (form == UNREADABLE))
    return {name: F.when(applies, value).otherwise(F.col(name)) for name, value in found.items()}


def _dated(field: str, day: str, *, after: bool) -> dict[str, Column]:
    """A bare clock, put on the date of the field `day`; with `after`, at the next such time."""
    bare = F.col(f"{field}_form") == CLOCK_ONLY
    has_date = F.col(f"{day}_form").isin(DATE_ONLY, DATE_TIME)
    parts = {f"{field}_form": F.when(bare & has_date, DATE_TIME).otherwise(F.col(f"{field}_form"))}
    if after:
        offset = F.col(f"{field}_offset")
        parts[f"{field}_offset"] = F.coalesce(offset, F.when(bare, F.col(f"{day}_offset")))
    for reading in READINGS:
        own, start = F.col(f"{field}_{reading}"), F.col(f"{day}_{reading}")
        clock_us = (
            start + F.pmod(own - start, F.lit(DAY_US))
            if after
            else start - F.pmod(start, F.lit(DAY_US)) + own
        )
        parts[f"{field}_{reading}"] = F.when(bare & has_date, clock_us).otherwise(own)
    return parts


def as_written(rows: DataFrame, options: Options) -> DataFrame:
    """Add each number, and complete each time that is a number or lacks its date."""
    columns = set(rows.columns)
    times = [field for field in TIME_FIELDS[1:] if field in columns]
    numbers = {field: _number(field) for field in NUMBER_FIELDS if field in columns}
    numeric = [] if options.time_format else times
    for field in numeric:
        could_be = F.col(f"{field}_form").isin(UNREADABLE, *([DATE_ONLY] if options.origin else []))
        numbers[field] = F.when(could_be, _number(field))
    rows = with_columns(
        rows, {f"{f}_number": value for f, value in numbers.items() if f"{f}_number" not in columns}
    )
    if "offset" in columns:
        is_typed = "offset_number" in columns
        rows = rows.withColumn(
            "offset_clock_s", F.lit(None).cast("int") if is_typed else _offset_on_a_clock_s(options)
        )
    for field in numeric:
        rows = rows.withColumns(_numeric_time(field, options, dated="date" in columns))
    if "date" in columns:
        rows = rows.withColumns(_dated("time", "date", after=False))
    for field in times[1:]:
        rows = rows.withColumns(_dated(field, "time", after=True))
    return rows.drop(
        *(f"date_{part}" for part in PARTS), *(f"{field}_number" for field in TIME_FIELDS)
    )
