"""Data quality: each user's coverage and flags, and each day's volume."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import local_day
from habitus.engine.frames import each_batch, local_frame, union_of
from habitus.jobs.quality import outages, tables
from habitus.jobs.quality.spec import QualitySettings
from habitus.jobs.trajectories.spec import TrajectorySettings
from habitus.model.inputs import EVENTS, VISITS
from habitus.pipeline.context import Context, Frames
from habitus.udfs import quality as udfs
from habitus.udfs.shared.strays import Bulk, bulk_of

_MOVES = ("time_us", "end_us", "place", "place_lat", "place_lon")
_COVERAGE = "user_id string, visits int, active_days int, span_days int"
_FILLED = {"coordinates_share": "lat", "end_share": "end_time", "activity_share": "activity"}


@dataclass(frozen=True)
class Covered:
    """What one input covers.

    `users` has a row for each user. `days` has the counts of rows and users, indexed by local day
    since 1970. `bulk` is the range of days without stray dates, such as those of an unset clock.
    """

    users: DataFrame
    days: pd.DataFrame
    bulk: Bulk


def per_user(inputs: Frames, context: Context) -> dict[str, Covered] | None:
    """The coverage of each input that has rows, by the input's name.

    Its users already have the flags `bursts` and `impossible_speed`; `summarize` adds the others.
    """
    found = {name: _cover(name, inputs, context) for name in EVENTS if name in inputs}
    return {name: covered for name, covered in found.items() if covered} or None


def summarize(found: dict[str, Covered], inputs: Frames, context: Context) -> dict[str, DataFrame]:
    settings, flagged, summary = context.settings[QualitySettings], list[DataFrame](), []
    volumes, stretches = [], []
    for name, covered in found.items():
        users, bulk = context.cache(covered.users), covered.bulk
        pace = F.median(F.col("visits") / F.col("active_days"))
        count, active_days, usual_pace = users.agg(
            F.count("*"), F.median("active_days"), pace
        ).collect()[0]
        own = _with_flags(users, bulk, usual_pace, settings).withColumn("input", F.lit(name))
        for earlier in flagged:
            own = own.join(earlier.select("user_id"), "user_id", "left_anti")
        flagged.append(own)
        days = outages.every_day(covered.days, bulk, settings)
        volumes.append(days.assign(input=name, day=days.index))
        stretches.append(outages.stretches(days).assign(input=name, users=count))
        summary.append(
            {
                "input": name,
                "rows": days["rows"].sum(),
                "users": count,
                "first_day": bulk.first_day,
                "last_day": bulk.last_day,
                "empty_days": (days["rows"] == 0).sum(),
                "median_active_days": active_days,
                "utc_offset_s": _commonest_offset(inputs[name]),
            }
            | _filled_shares(inputs[name] if name == VISITS.name else None)
        )
    local = {
        tables.DAILY_VOLUME: pd.concat(volumes),
        tables.OUTAGES: pd.concat(stretches),
        tables.SUMMARY: pd.DataFrame(summary),
    }
    spark = flagged[0].sparkSession
    return {tables.USER_QUALITY.name: union_of(flagged)} | {
        table.name: local_frame(spark, _with_dates(rows), table) for table, rows in local.items()
    }


def _cover(name: str, inputs: Frames, context: Context) -> Covered | None:
    """Count the rows of the input `name` by user and by day. None if it has no rows."""
    is_packed = name == VISITS.name and context.row_kind == "visits"
    if is_packed:
        clocks = inputs["trajectories"].select("time_us", "utc_offset_s")
        parts = each_batch(clocks, udfs.volume_by_day, udfs.DAYS)
    else:
        user_days = context.cache(_user_days(inputs[name], EVENTS[name].people.named_in))
        parts = user_days.select("day", F.col("first_named").alias("rows"), F.lit(1).alias("users"))
    totals = parts.groupBy("day").agg(*(F.sum(each).alias(each) for each in ("rows", "users")))
    days = totals.toArrow().to_pandas().set_index("day").sort_index()
    if days.empty:
        return None
    strays = context.settings[TrajectorySettings]
    bulk = bulk_of(days.index.to_numpy(), days["rows"].to_numpy(), strays)
    if is_packed:
        users = _with_move_flags(inputs["trajectories"], context)
        return Covered(users.withColumn("rows", F.col("visits")), days, bulk)
    day = F.when(F.col("day").between(bulk.first_day, bulk.last_day), F.col("day"))
    users = user_days.groupBy("user_id").agg(
        F.sum("rows").alias("rows"),
        F.count("*").alias("active_days"),
        (F.max(day) - F.min(day) + 1).alias("span_days"),
    )
    if name == VISITS.name:  # Scans and GPS fixes are flagged by the visits derived from them.
        moves = _with_move_flags(inputs["trajectories"], context).drop("active_days", "span_days")
        return Covered(users.join(moves, "user_id", "left"), days, bulk)
    unknown = {"visits": F.lit(None).cast("int"), "bursts": F.lit(False)}
    return Covered(users.withColumns(unknown | {"impossible_speed": F.lit(False)}), days, bulk)


def _user_days(rows: DataFrame, user_columns: tuple[str, ...]) -> DataFrame:
    """Each user's number of rows on each local day.

    An encounter names two users, and counts in the `rows` of both. `first_named` counts it only for
    the first, so that summing this column counts each row once.
    """
    sides = (
        rows.select(F.col(name).alias("user_id"), local_day().alias("day"), F.lit(at).alias("side"))
        for at, name in enumerate(user_columns)
    )
    counts = F.count("*").alias("rows"), F.count_if(F.col("side") == 0).alias("first_named")
    return union_of(sides).groupBy("user_id", "day").agg(*counts)


def _with_move_flags(users: DataFrame, context: Context) -> DataFrame:
    """From trajectories, each user's coverage and the flags `bursts` and `impossible_speed`."""
    span_days = (F.datediff("last_day", "first_day") + 1).cast("int").alias("span_days")
    return each_batch(
        users.select("user_id", "visits", "active_days", span_days, *_MOVES),
        udfs.move_flags,
        f"{_COVERAGE}, bursts boolean, impossible_speed boolean",
        context.settings[QualitySettings],
    )


def _with_flags(
    users: DataFrame, bulk: Bulk, usual_pace: float | None, settings: QualitySettings
) -> DataFrame:
    """Add the flags `short_stay` and `too_active`, and `flags`, which lists the true flags.

    `usual_pace` is the median user's visits per active day.
    """
    pace = F.col("visits") / F.col("active_days")
    is_long = bulk.last_day - bulk.first_day + 1 >= settings.short_stay_data_days
    tests = {
        "short_stay": F.lit(is_long)
        & (F.coalesce("span_days", F.lit(0)) <= settings.short_stay_days),
        "bursts": F.col("bursts"),
        "impossible_speed": F.col("impossible_speed"),
        "too_active": (pace >= settings.too_active_visits)
        & (pace > settings.too_active_ratio * (usual_pace or 0)),
    }
    flags = {name: F.coalesce(test, F.lit(False)) for name, test in tests.items()}
    names = F.concat_ws(" ", *(F.when(flag, name) for name, flag in flags.items()))
    return users.withColumns(flags | {"flags": F.array_remove(F.split(names, " "), "")})


def _commonest_offset(rows: DataFrame) -> int:
    counts = rows.groupBy("utc_offset_s").count().collect()
    return int(max(counts, key=lambda row: (row[1], row[0]), default=[0])[0])


def _filled_shares(visits: DataFrame | None) -> dict[str, float]:
    """The shares of visits with coordinates, an end and an activity; NaN for other inputs."""
    if visits is None:
        return dict.fromkeys(_FILLED, float("nan"))
    total, *filled = visits.agg(F.count("*"), *map(F.count, _FILLED.values())).collect()[0]
    return {name: count / max(total, 1) for name, count in zip(_FILLED, filled, strict=True)}


def _with_dates(rows: pd.DataFrame) -> pd.DataFrame:
    """Dates in place of day numbers."""
    names = {"day", "first_day", "last_day"}.intersection(rows)
    return rows.assign(**{name: rows[name].to_numpy("M8[D]").astype(object) for name in names})
