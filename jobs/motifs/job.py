"""Temporal activity motifs: days, candidates, motifs, then their coverage and their ratios."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from habitus.errors import HabitusError
from habitus.jobs.frames import each_batch, each_partition, empty_frames, local_frame, sums_by
from habitus.jobs.job import Context, Frames
from habitus.jobs.motifs import days, ratios, selection, tables
from habitus.jobs.motifs.expectation import expected_days
from habitus.udfs import motifs as udfs


def run(inputs: Frames, context: Context) -> dict[str, DataFrame]:
    users, settings = inputs["trajectories"], context.settings.motifs
    spark = users.sparkSession
    frames = empty_frames(spark, tables.MOTIF_TABLES)
    activities = days.list_activities(users)
    if not activities:
        context.notes.append(
            "Motifs need activities, and no visit has one; ingest with --map activity=COLUMN or "
            "--map category=COLUMN."
        )
        return frames

    rare = context.cache(days.rare_places(users, settings.min_place_visits))
    days_by_user = context.cache(days.user_days(users, rare, activities, settings))
    distinct = context.cache(days.distinct_days(days_by_user))
    tallies = days.tally(distinct, len(activities))
    total = tallies.days_of_at_least(0)
    if not total:
        context.notes.append(
            f"No day has two different activities at places with {settings.min_place_visits} "
            "visits or more (motifs.min_place_visits)."
        )
        return frames
    if tallies.days_of_at_least(settings.max_day_length + 1):
        raise HabitusError(
            f"A day has {len(tallies.lengths) - 1:,} activities, and motifs.max_day_length is "
            f"{settings.max_day_length}; raise motifs.min_gap_minutes, or else that limit."
        )

    counts = context.cache(days.candidate_days(distinct))
    frames[tables.CANDIDATES.name] = each_batch(
        counts, udfs.describe_candidates, tables.CANDIDATES.ddl(), activities
    )
    frequent = selection.frequent(counts, total, activities, settings)
    motifs = _ranked(selection.passing(frequent, 1.0, total, settings))
    if motifs.empty:
        context.notes.append(
            f"No candidate occurs on enough of the {total:,} days to be a motif "
            f"(motifs.min_days is {settings.min_days})."
        )
        return frames

    keys = motifs["candidate"].to_numpy()
    motifs["users"] = motifs["motif_id"].map(_users_by_motif(days_by_user, motifs))
    motifs["expected_days"] = expected_days(keys, tallies)
    motifs["lift"] = motifs["days"] / motifs["expected_days"]
    topologies, sweep = selection.coverage(distinct, frequent, tallies, settings)
    found = {
        tables.MOTIFS: motifs,
        tables.TOPOLOGIES: topologies,
        tables.GROUPS: sweep[sweep["factor"] == 1],
        tables.SWEEP: sweep,
        tables.ROLES: ratios.roles(motifs),
        tables.DEMANDS: ratios.demands(motifs, settings.demands, activities),
        tables.BRIDGES: ratios.bridges(motifs),
    }
    frames[tables.USER_MOTIFS.name] = each_partition(
        days_by_user, udfs.user_motifs, tables.USER_MOTIFS.ddl(), motifs=keys
    )
    return frames | {table.name: local_frame(spark, rows, table) for table, rows in found.items()}


def _ranked(motifs: pd.DataFrame) -> pd.DataFrame:
    spellings = zip(motifs["shape"], motifs["activities"], strict=True)
    return motifs.assign(
        motif_id=np.arange(1, len(motifs) + 1),
        motif=[shape.spell(activities) for shape, activities in spellings],
        cor=motifs["days"] / motifs.groupby("topology")["days"].transform("sum"),
    )


def _users_by_motif(days_by_user: DataFrame, motifs: pd.DataFrame) -> dict[int, int]:
    keys = motifs["candidate"].to_numpy()
    parts = each_partition(days_by_user, udfs.motif_users, udfs.MOTIF_USERS, motifs=keys)
    return sums_by(parts, "motif_id", "users")
