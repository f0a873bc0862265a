"""Encounter communities (Williams, "Periodic patterns in human mobility", part 2)."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import local_clock_us
from habitus.engine.frames import local_frame
from habitus.engine.parts import Parts
from habitus.jobs.encounters import chance, distribution, summaries, tables
from habitus.jobs.encounters.calendar import calendar_of
from habitus.jobs.encounters.derive import from_visits
from habitus.jobs.encounters.distribution import with_their_people
from habitus.jobs.encounters.simulation import simulate
from habitus.jobs.encounters.spec import EncounterSettings
from habitus.jobs.encounters.work import in_buckets
from habitus.model.errors import HabitusError
from habitus.model.units import HOUR_US, WEEK_HOURS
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
    if not (span := calendar_of(rows, usable, context)):
        context.notes.append("There are no encounters to mine.")
        return Pairs(derived)
    calendar, usable = span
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
    unlikely = chance.discoveries(pairs)
    if recurring.isEmpty():
        chance.weigh_periodic(None, unlikely, found.users, context)
        chance.weigh_regular(pairs, None, calendar.redraws, context)
        context.notes.append(
            f"No pair meets in {settings.min_support} evenly spaced snapshots "
            "(encounters.min_support), and none meets regularly."
        )
        return frames

    work = in_buckets(recurring, context)
    periods = _count_or_refuse(work, calendar)
    pecs, recs = _communities(work, calendar, unlikely.level, context)
    chance.weigh_periodic(pecs, unlikely, found.users, context)
    chance.weigh_regular(pairs, recs, calendar.redraws, context)
    frames[tables.PERIODS.name] = _with_marked(periods, pecs)
    recs = recs.withColumn("beyond_chance", F.lit(context.is_above_chance(chance.REGULAR)))
    both = summaries.both_kinds(pecs, recs)
    if settings.protocol:
        frames[tables.PROTOCOL.name] = simulate(pairs, calendar, context)
    return frames | {
        tables.PECS.name: pecs,
        tables.RECS.name: recs,
        tables.TIMES.name: summaries.times_of_week(recs),
        tables.SUMMARY.name: summaries.overview(both, found.users),
        tables.DISTRIBUTION.name: distribution.distribution(both.where("beyond_chance")),
        tables.EXAMPLES.name: distribution.examples(both.where("beyond_chance")),
    }


def _rows(encounters: DataFrame) -> DataFrame:
    """The encounters with user_a before user_b. Rows from outside a lake may not be so ordered."""
    return encounters.where(F.col("user_a") != F.col("user_b")).select(
        F.least("user_a", "user_b").alias("user_a"),
        F.greatest("user_a", "user_b").alias("user_b"),
        F.unix_micros("time").alias("time_us"),
        F.unix_micros(F.greatest("end_time", "time")).alias("end_us"),
        "utc_offset_s",
        local_clock_us().alias("local_us"),
    )


def _count_users(rows: DataFrame, usable: Column, context: Context) -> int:
    """Count the users with a usable row, and tell how many have none."""
    ends = rows.select(F.explode(F.array("user_a", "user_b")).alias("user"), usable.alias("usable"))
    by_user = ends.groupBy("user").agg(F.bool_or("usable").alias("usable"))
    users, others = by_user.agg(F.count_if("usable"), F.count_if(~F.col("usable"))).collect()[0]
    context.left_out(others, "whose every row is too long or has a stray date")
    return int(users)


def _count_or_refuse(work: Parts, calendar: Calendar) -> pd.DataFrame:
    """Count the PECs of each period, and refuse a network with too many communities to list."""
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


def _with_marked(periods: pd.DataFrame, pecs: DataFrame) -> DataFrame:
    """The `pec_periods` table: `periods`, with its PECs beyond chance and the people in them."""
    keys = ["snapshot_hours", "period"]
    kinds = with_their_people(pecs, "count", *keys, "beyond_chance").toArrow().to_pandas()
    marked = kinds[kinds["beyond_chance"].astype(bool)].rename(
        columns={"count": "pecs_beyond_chance"}
    )
    # Where some PECs are beyond chance, count only their people: that is the smaller number.
    users = kinds.sort_values("beyond_chance").drop_duplicates(keys, keep="last")[[*keys, "users"]]
    found = periods.merge(marked[[*keys, "pecs_beyond_chance"]], "left", keys).merge(
        users, "left", keys
    )
    return local_frame(pecs.sparkSession, found.fillna(0).astype(int), tables.PERIODS)


def _communities(
    work: Parts, calendar: Calendar, level: float, context: Context
) -> tuple[DataFrame, DataFrame]:
    timing = "first_day", "first_hour", "snapshot_hours", "period", "support", "beyond_chance"
    schema = tables.PECS.ddl(*_MEASURED, *timing)
    pecs = work.each(communities.list_pecs, schema, calendar=calendar, level=level)
    recs = work.each(
        communities.list_recs,
        tables.RECS.ddl(*_MEASURED, "period_start", "mask"),
        calendar=calendar,
    )
    return (
        summaries.with_measures(context.cache(pecs), F.col("period") * F.col("snapshot_hours")),
        summaries.with_measures(context.cache(recs), F.lit(WEEK_HOURS)),
    )
