"""A record's mapped fields as they were written, for `rejects` and for the example in a message."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F

from habitus.ingest.read.fields import FIELDS
from habitus.ingest.schemas import TEXTS
from habitus.model.units import SECOND_US
from habitus.udfs.ingest.labels import UNQUOTED_NA

# The columns that hold a field's parsed value. They are shown where the field has no text, as when
# it came from a typed column.
_VALUES = {"lat": "north", "lon": "east", "count": "count_number", "duration": "duration_us"}
_CLOCKS = {"time": "time_clock_us", "end": "end_clock_us"}
COLUMNS = (*TEXTS, "line", *_VALUES.values(), *_CLOCKS.values())


def as_struct(changed: Mapping[str, Column] | None = None) -> Column:
    """A struct of `COLUMNS`, with the expressions in `changed` in place of those columns."""
    return F.struct(*((changed or {}).get(name, F.col(name)).alias(name) for name in COLUMNS))


def as_texts(raw: Mapping[str, Any]) -> dict[str, str]:
    """The text of each field that is not null in one value of `as_struct`."""

    def text(field: str) -> str | None:
        if raw.get(field) is not None:
            return str(raw[field]).replace(UNQUOTED_NA, "NA")
        if (clock_us := raw.get(_CLOCKS.get(field, ""))) is not None:
            return str(np.datetime64(clock_us, "us")).removesuffix(".000000").replace("T", " ")
        if (value := raw.get(_VALUES.get(field, ""))) is not None:
            return str(value / SECOND_US if field == "duration" else value).removesuffix(".0")
        return None

    return {field: found for field in (*FIELDS, "line") if (found := text(field)) is not None}
