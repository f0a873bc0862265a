"""The columns that pass from each step of ingest to the next: read/, then time/, then records/."""

from collections.abc import Collection

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type

from habitus.udfs.ingest.records import LABELS
from habitus.udfs.ingest.signs import Sign

# The fields that keep a text column. A time or number from a typed column may leave it null.
TEXTS = (*LABELS, "time", "date", "end", "duration", "offset", "lat", "lon", "count")


def _clock(time: str) -> dict[str, pa.DataType]:
    """The three columns that describe one time as written: "entry", "time" or "end"."""
    return {
        # Microseconds since 1970 on the clock as written, before any offset. The second column is
        # the day-first reading of a date such as 03/04/2012, and null if there is one reading.
        f"{time}_clock_us": pa.int64(),
        f"{time}_day_first_us": pa.int64(),
        # How far that clock is ahead of UTC, if known.
        f"{time}_offset_s": pa.int32(),
    }


_OF_EVERY_RECORD = {
    # The number of the file, sheet or table.
    "source": pa.int32(),
    # The bits of `Sign`.
    "signs": pa.int64(),
    # Why the record is rejected or left out, if reading showed that; and the text of its line, if
    # that could not be split into cells.
    "fault": pa.string(),
    "line": pa.string(),
}
_VALUES_OF_FIELD = {
    # What the row itself says of its local clock: an offset, or a zone's name.
    "time": _clock("time") | {"local_offset_s": pa.int32(), "zone": pa.string()},
    "end": _clock("end"),
    # An exit is a record of its own, and knows the time of its entry.
    "exit_time": _clock("entry") | {"direction": pa.string()},
    "duration": {"duration_us": pa.float64()},
    # Latitude and longitude in degrees; null unless the pair is valid.
    "lat": {"north": pa.float64(), "east": pa.float64()},
    "count": {"count_number": pa.float64()},
    # In a table of users, a text for each of the input's attributes.
    "attributes": {"attributes": pa.list_(pa.string())},
}


def written(fields: Collection[str]) -> pa.Schema:
    """The part of WRITTEN that an input with these fields fills."""
    present = {*fields, *(field.removeprefix("exit_") for field in fields)}
    columns = _OF_EVERY_RECORD | {text: pa.string() for text in TEXTS if text in present}
    for field, values in _VALUES_OF_FIELD.items():
        columns |= values if field in present else {}
    return pa.schema(columns)


# What read/ passes to time/: records with their values as written. `position` orders the rows of
# each file, in a dry run only. `unlisted` says that the file of places lacks the record's place.
WRITTEN = pa.schema(
    [
        *written([*TEXTS, "exit_time", "attributes"]),
        ("position", pa.int64()),
        ("unlisted", pa.bool_()),
    ]
)
# TIMED is what time/ passes to records/: WRITTEN, plus each time's instant in microseconds since
# 1970 UTC, and the offset of the local clock.
INSTANTS = {f"{time}_us": pa.int64() for time in ("entry", "time", "end")} | {
    "utc_offset_s": pa.int32()
}
TIMED = pa.schema([*WRITTEN, *INSTANTS.items()])


def completed(rows: DataFrame, schema: pa.Schema) -> DataFrame:
    """The rows with exactly the schema's columns. Those that they lack are added as nulls."""
    present = set(rows.columns)
    return rows.select(
        *(
            field.name
            if field.name in present
            else F.lit(None).cast(from_arrow_type(field.type)).alias(field.name)
            for field in schema
        )
    )


def shows(sign: Sign) -> Column:
    """Whether a record shows any of these signs."""
    return F.col("signs").bitwiseAND(F.lit(int(sign)).cast("bigint")) != 0
