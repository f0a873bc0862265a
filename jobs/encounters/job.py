"""Encounter communities (Williams, "Periodic patterns in human mobility", part 2)."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Parts
from habitus.engine.columns import local_clock_us
from habitus.engine.frames import local_frame
from habitus.jobs.encounters import distribution, summaries, tables
from habitus.jobs.encounters.derive import from_visits
from habitus.jobs.encounters.simulation import simulate
from habitus.jobs.encounters.spec import EncounterSettings
from habitus.jobs.encounters.work import in_buckets
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.shared.periods import anchored_periods
from habitus.model.errors import HabitusError
from habitus.model.units import DAY_US, EPOCH, HOUR_US
from habitus.model.wording import counted
from habitus.native.predictability.entropy import WEEK_HOURS
from habitus.pipeline.context import Context, Frames
from habitus.udfs.encounters import communities
from habitus.udfs.encounters.pairs import PAIRS, Calendar, pack_pairs

_MEASURED = ("members", "edges", "diameter", "broadcast_hours")


@dataclass(frozen=True)
class Pairs:
    """Each pair's packed encounters, with the calendar that cuts them and the number of users.

    `packed` and `calendar` are None with no encounter to mine. `derived` is None unless asked for.
    """

    derived: DataFrame | None
    packed: DataFrame | None = None
    calendar: Calendar | None = None
    users: int = 0


def per_user(inputs: Frames, context: Context) -> Pairs:
    settings = context.settings[EncounterSettings]
    derived = from_visits(inputs["trajectories"], context) if settings.from_visits else None
    given = inputs["encounters"] if derived is None else derived
    rows = _rows(given)
    usable = F.col("end_us") - F.col("time_us") <= settings.max_row_hours * HOUR_US
    calendar = _calendar(rows, usable, context)
    if calendar is None:
        context.notes.append("There are no encounters to mine.")
        return Pairs(derived)
    users = _count_users(rows, usable, context)
    if settings.protocol and users > settings.max_protocol_users:
        raise HabitusError(
            f"The protocol would be simulated for {users:,} users, and "
            f"encounters.max_protocol_users is {settings.max_protocol_users}; turn "
            "encounters.protocol off, or raise that limit."
        )

    by_pair = context.by_key(rows.where(usable).drop("local_us"), "user_a", "user_b")
    packed = by_pair.each(pack_pairs, PAIRS, calendar=calendar, keep_all=settings.protocol)
    return Pairs(derived, packed, calendar, users)


def summarize(found: Pairs, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    settings, calendar = context.settings[EncounterSettings], found.calendar
    frames = {} if found.derived is None else {tables.DERIVED.name: found.derived}
    if found.packed is None or calendar is None:
        return frames
    pairs = context.cache(found.packed)
    recurring = pairs.where(F.size("units") > 0)
    if recurring.isEmpty():
        context.notes.append(
            f"No pair meets in {settings.min_support} evenly spaced snapshots "
            "(encounters.min_support), and none meets regularly."
        )
        return frames

    work = in_buckets(recurring, context)
    frames[tables.PERIODS.name] = local_frame(
        pairs.sparkSession, _count_or_refuse(work, calendar), tables.PERIODS
    )
    pecs, recs = _communities(work, calendar, context)
    both = summaries.both_kinds(pecs, recs)
    if settings.protocol:
        frames[tables.PROTOCOL.name] = simulate(pairs, calendar, context)
    return frames | {
        tables.PECS.name: pecs,
        tables.RECS.name: recs,
        tables.TIMES.name: summaries.times_of_week(recs),
        tables.SUMMARY.name: summaries.overview(both, found.users),
        tables.DISTRIBUTION.name: distribution.distribution(both),
        tables.EXAMPLES.name: distribution.examples(both),
    }


def _rows(encounters: DataFrame) -> DataFrame:
    """Unordered pairs of different users, as a DataFrame from outside a lake may not have them."""
    return encounters.where(F.col("user_a") != F.col("user_b")).select(
        F.least("user_a", "user_b").alias("user_a"),
        F.greatest("user_a", "user_b").alias("user_b"),
        F.unix_micros("time").alias("time_us"),
        F.unix_micros(F.greatest("end_time", "time")).alias("end_us"),
        "utc_offset_s",
        local_clock_us().alias("local_us"),
    )


def _count_users(rows: DataFrame, usable: Column, context: Context) -> int:
    """The users with a usable row."""
    ends = rows.select(F.explode(F.array("user_a", "user_b")).alias("user"), usable.alias("usable"))
    by_user = ends.groupBy("user").agg(F.bool_or("usable").alias("usable"))
    users, others = by_user.agg(F.count_if("usable"), F.count_if(~F.col("usable"))).collect()[0]
    context.left_out(others, "whose every row is too long (encounters.max_row_hours)")
    return int(users)


def _calendar(rows: DataFrame, usable: Column, context: Context) -> Calendar | None:
    start_us = F.when(usable, F.col("local_us"))
    last_us = start_us + F.greatest(F.col("end_us") - F.col("time_us") - 1, F.lit(0))
    totals = F.min(start_us), F.max(start_us), F.max(last_us), F.count_if(~usable)
    first_us, last_start_us, end_us, too_long = rows.agg(*totals).collect()[0]
    settings = context.settings[EncounterSettings]
    if too_long:
        context.notes.append(
            f"Left out {counted(too_long, 'row')} longer than {settings.max_row_hours:g} hours "
            "(encounters.max_row_hours)."
        )
    if first_us is None:
        return None
    first, last = (EPOCH + timedelta(time_us // DAY_US) for time_us in (first_us, last_start_us))
    weekly = context.settings[RegularitySettings].model_copy(update={"window_days": 7})
    periods = anchored_periods(
        first,
        last,
        weekly,
        context,
        "derived_anchor" if settings.from_visits else "encounters_anchor",
    )
    origin_us = first_us // DAY_US * DAY_US
    return Calendar(origin_us, end_us - origin_us, periods, settings, context.settings.seed)


def _count_or_refuse(work: Parts, calendar: Calendar) -> pd.DataFrame:
    """The `pec_periods` table. Counting is cheap, so it also guards against listing too much."""
    parts = work.each(communities.count_communities, communities.COUNTS, calendar=calendar)
    counts = parts.toArrow().to_pandas().groupby("unit", as_index=False).sum()
    is_pec, limit = counts["unit"] < calendar.first_rec_unit, calendar.settings.max_community_edges
    for kind, own, fix in (
        ("PECs", counts[is_pec], "raise encounters.min_support, lower encounters.max_period"),
        ("RECs", counts[~is_pec], "lower encounters.max_diversity or encounters.tolerance_minutes"),
    ):
        if own["edges"].sum() > limit:
            raise HabitusError(
                f"The {kind} would list {own['edges'].sum():,} edges or more, and "
                f"encounters.max_community_edges is {limit:,}; {fix}, narrow the dates, or raise "
                "that limit."
            )
    found = counts[is_pec & (counts["communities"] + counts["shuffled"] > 0)]
    units = pd.DataFrame(
        map(calendar.pec_unit, found["unit"]), found.index, ["snapshot_hours", "period"]
    )
    return units.assign(pecs=found["communities"], pecs_shuffled=found["shuffled"])


def _communities(work: Parts, calendar: Calendar, context: Context) -> tuple[DataFrame, DataFrame]:
    timing = "first_day", "first_hour", "snapshot_hours", "period", "support"
    pecs = work.each(communities.list_pecs, tables.PECS.ddl(*_MEASURED, *timing), calendar=calendar)
    recs = work.each(
        communities.list_recs,
        tables.RECS.ddl(*_MEASURED, "period_start", "mask"),
        calendar=calendar,
    )
    return (
        summaries.with_measures(context.cache(pecs), F.col("period") * F.col("snapshot_hours")),
        summaries.with_measures(context.cache(recs), F.lit(WEEK_HOURS)),
    )
