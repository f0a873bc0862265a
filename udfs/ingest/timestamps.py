"""Adds to a batch what each of its texts says as a time. Zones are settled later, on all rows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import DAY_US, SECOND_US
from habitus.native import ingest as timestamps
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import numbers, text_bytes

PARTS = {"form": "int", "month_first": "bigint", "day_first": "bigint", "offset": "int"}


def _by_format(texts: pa.Array, pattern: str) -> tuple[Ints, Ints, Ints, Ints]:
    def parsed(pattern: str, values: pd.Series) -> Ints:
        times = pd.to_datetime(values, format=pattern, errors="coerce", utc=True)
        return np.asarray(times.dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64))

    values = texts.to_pandas()
    clock = instant = parsed(pattern, values)
    unread = instant == timestamps.MISSING
    offset = np.full(len(texts), timestamps.NO_OFFSET)
    if "%z" in pattern:
        # pandas keeps no offsets where they differ, so the clock is read again without its own.
        local = values.str.replace(
            r"(:\d\d[.\d]*\s?[AP]?M?\s?)(Z|[+-]\d\d:?\d\d)", r"\1", regex=True
        )
        clock = parsed(pattern.replace("%z", ""), local)
        unread |= clock == timestamps.MISSING
        offset = np.where(unread, offset, (clock - instant) // SECOND_US)
    elif re.search("%Z|Z$", pattern):
        offset[:] = 0
    dated = re.search("%[dj]", pattern)
    clock = np.where(unread, timestamps.MISSING, clock if dated else clock % DAY_US)
    form = np.where(
        unread, timestamps.UNREADABLE, timestamps.DATE_TIME if dated else timestamps.CLOCK_ONLY
    )
    return form.astype(np.int32), clock, clock, offset.astype(np.int32)


def read_times(
    texts: pa.Array,
    pattern: str | None = None,
    dates: pa.Array | None = None,
    *,
    is_end: bool = False,
) -> dict[str, pa.Array]:
    """The PARTS of each text. A `pattern` may cover the text alone, or its date and the text."""
    if pattern is None:
        parts = timestamps.read_times(*text_bytes(texts.fill_null("")))
    else:
        parts = _by_format(texts, pattern)
        if dates is not None:
            _, clock, _, offset = _by_format(
                pc.binary_join_element_wise(dates, texts, " "), pattern
            )
            use = (parts[0] == timestamps.UNREADABLE) & (clock != timestamps.MISSING)
            # An end keeps its clock alone, as it may fall on the day after its row's date.
            form, clock = (
                (timestamps.CLOCK_ONLY, clock % DAY_US) if is_end else (timestamps.DATE_TIME, clock)
            )
            for part, joined in zip(parts, (np.int32(form), clock, clock, offset), strict=True):
                np.copyto(part, np.asarray(joined), where=use)
    nothing = (-1, timestamps.MISSING, timestamps.MISSING, timestamps.NO_OFFSET)
    return {
        name: pa.array(values, mask=values == blank)
        for name, values, blank in zip(PARTS, parts, nothing, strict=True)
    }


def with_times(
    batches: Iterator[pa.RecordBatch], fields: list[str], pattern: str | None
) -> Iterator[pa.RecordBatch]:
    """Each batch, followed by the columns `<field>_<part>`."""
    for batch in batches:
        dates = batch["date"] if "date" in fields else None
        for field in fields:
            parts = (
                read_times(batch[field])
                if field == "date"
                else read_times(batch[field], pattern, dates, is_end=field != "time")
            )
            for name, values in parts.items():
                batch = batch.append_column(f"{field}_{name}", values)
        yield batch


def zones_at(points: pa.RecordBatch) -> pa.RecordBatch:
    """Each point's time zone, from its first two columns: north and east in 0.001 degrees."""
    import tzfpy  # Its boundaries take a moment to load, and few ingests need them.

    north, east = (numbers(column) / 1000 for column in points.columns[:2])
    zones = [tzfpy.get_tz(lon, lat) or None for lat, lon in zip(north, east, strict=True)]
    return points.append_column("zone", pa.array(zones, pa.string()))
