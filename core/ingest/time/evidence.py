"""One pass over all rows, for the choices that no single row can settle."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.ingest.options import Options
from habitus.ingest.read.heads import bad_bytes
from habitus.ingest.time.written import TIME_FIELDS
from habitus.model.errors import HabitusError
from habitus.native.ingest import DATE_ONLY, DATE_TIME
from habitus.udfs.ingest.lines import BAD_BYTES

_MAX_OFFSET_S = 14 * 3600
_OFFSET_STEP_S = 15 * 60
_MAX_UNSTATED_DURATION_S = 366 * 86_400


@dataclass(frozen=True)
class Evidence:
    """What all the rows together show."""

    records: dict[str, int]
    reading: str
    # The sources in which +00:00 stands among other offsets, and so is a local clock as well.
    local_sources: list[str]
    needs_coordinates: bool
    # Whether every time is an instant beside its local offset, so that no clock rule applies.
    is_settled: bool


def stated_offset_s(options: Options) -> Column:
    """The offset column in seconds, where it holds an offset that a place can have."""
    offset = F.coalesce(
        "offset_clock_s", F.col("offset_number") * (options.seconds_per("offset") or 60)
    )
    return F.when(
        (F.abs(offset) <= _MAX_OFFSET_S) & (offset % _OFFSET_STEP_S == 0), offset.cast("int")
    )


def _signs(rows: DataFrame, options: Options) -> dict[str, Column]:
    """Named tests of a row, such as "parses only day-first", which are counted for each file."""
    times = [field for field in TIME_FIELDS[1:] if f"{field}_form" in rows.columns]
    pairs = [(F.col(f"{field}_month_first"), F.col(f"{field}_day_first")) for field in times]
    never, timed = (
        F.lit(False),
        F.col("time_form").isin(DATE_TIME, DATE_ONLY) & F.col("fault").isNull(),
    )
    signs = dict.fromkeys(
        ("month_first", "day_first", "either", "odd_offset", "odd_duration"), never
    )
    for month_first, day_first in pairs:
        signs["month_first"] |= timed & month_first.isNotNull() & day_first.isNull()
        signs["day_first"] |= timed & day_first.isNotNull() & month_first.isNull()
        signs["either"] |= timed & (month_first != day_first)
    has_offset = (
        F.col("offset_number").isNotNull() | F.col("offset").isNotNull()
        if "offset" in rows.columns
        else never
    )
    if "offset" in rows.columns and "offset" not in options.unit:
        signs["odd_offset"] = (
            timed & F.col("offset_s").isNull() & F.col("offset_number").isNotNull()
        )
    if "duration" in rows.columns and "duration" not in options.unit:
        signs["odd_duration"] = timed & (
            F.nanvl("duration_number", F.lit(0.0)) > _MAX_UNSTATED_DURATION_S
        )
    stated_s = F.col("offset_s") if "offset" in rows.columns else F.lit(None)
    zoneless = timed & F.col("time_offset").isNull()
    return signs | {
        "bad_bytes": F.col("fault") == BAD_BYTES,
        "date_only": F.col("time_form") == DATE_ONLY,
        "date_time": F.col("time_form") == DATE_TIME,
        "zoneless_with_offset": zoneless & has_offset,
        "zoneless": zoneless & ~has_offset,
        "utc": timed & (F.col("time_offset") == 0) & ~has_offset,
        "local": timed & (F.col("time_offset") != 0),
        "offset": has_offset,
        "unsettled": F.col("time_offset").isNull() | stated_s.isNull(),
        "located": F.col("north").isNotNull(),
    }


def gather(rows: DataFrame, path_of: Callable[[str], str], options: Options) -> Evidence:
    """The evidence, or an error where it is against the options or leaves a choice open."""
    counts = (F.count_if(sign).alias(name) for name, sign in _signs(rows, options).items())
    by_source = (
        rows.groupBy("source").agg(F.count("*").alias("records"), *counts).toArrow().to_pandas()
    )
    by_source = by_source.set_index("source").sort_index(key=lambda index: index.map(path_of))
    total = by_source.sum()

    def example(sign: str, field: str) -> str:
        """The first value that shows a sign, for a message."""
        [(value,)] = (
            rows.where(_signs(rows, options)[sign])
            .select(F.concat_ws(" ", *field.split()))
            .limit(1)
            .collect()
        )
        return repr(value)

    if total["bad_bytes"]:
        raise bad_bytes(path_of(by_source["bad_bytes"].idxmax()), options.encoding)
    when = "date time" if "date" in rows.columns else "time"
    if total["month_first"] and total["day_first"]:
        raise HabitusError(
            f"{example('month_first', when)} has the month first but {example('day_first', when)} "
            "the day; give --time-format, and ingest files that differ apart."
        )
    if total["either"] and not (total["month_first"] or total["day_first"]):
        raise HabitusError(
            f"In {example('either', when)} either the day or the month may come first; say which "
            "with --time-format, such as '%d/%m/%Y %H:%M'."
        )
    if total["date_only"] and not total["date_time"]:
        raise HabitusError(
            f"Times such as {example('date_only', 'time')} have no time of day; give --map "
            "time=COLUMN, or accept midnight with a --time-format such as %Y-%m-%d."
        )
    for field, unit, other in (
        ("offset", "minutes", "hours"),
        ("duration", "seconds", "milliseconds"),
    ):
        if total[f"odd_{field}"]:
            raise HabitusError(
                f"The {field} {example(f'odd_{field}', field)} cannot be in {unit}; state the "
                f"unit, as in --unit {field}={other}."
            )
    if total["zoneless_with_offset"] and not options.clock:
        raise HabitusError(
            f"Times such as {example('zoneless_with_offset', when)} have no zone, and there is an "
            "offset column; say what they are with --clock utc or --clock local."
        )
    return Evidence(
        {path_of(source): count for source, count in by_source["records"].items()},
        "day_first" if total["day_first"] else "month_first",
        list(by_source.index[(by_source["local"] > 0) & (by_source["utc"] > 0)]),
        _needs_coordinates(by_source, path_of, options),
        not total["unsettled"],
    )


def _needs_coordinates(
    by_source: pd.DataFrame, path_of: Callable[[str], str], options: Options
) -> bool:
    if options.timezone:
        return False
    in_utc = by_source["utc"].where(by_source["local"] == 0, 0) + by_source["zoneless"] * (
        options.clock == "utc"
    )
    located = bool(by_source["located"].any())
    if not located and (unplaced := in_utc[by_source["offset"] == 0]).any():
        raise HabitusError(
            f"The times of {path_of(unplaced.idxmax())} are in UTC, and nothing says where; give "
            "--timezone, such as Europe/London, or UTC if that is the local clock."
        )
    return located and bool(in_utc.any() or by_source["zoneless"].any() or by_source["utc"].any())
