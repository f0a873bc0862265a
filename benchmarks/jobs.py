"""The three visit jobs on 10M visits on Apache Spark, against their kernels called once a user."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import habitus
from benchmarks.harness import SCALE, computed, faster, heading, scratch, seconds
from habitus.engine.columns import local_clock_us
from habitus.jobs import registry
from habitus.jobs.motifs import days
from habitus.jobs.motifs.spec import MotifSettings
from habitus.model.units import DAY_US, HOUR_US, MINUTE_US, midnight_us
from habitus.native import regularity
from habitus.native import synth as city
from habitus.native.motifs import candidates as motifs
from habitus.native.predictability import entropy as predictability
from habitus.native.predictability import lempel_ziv
from habitus.pipeline.context import Context
from habitus.synth.generate import Population, generate
from habitus.udfs.synth.visits import FIRST_MONDAY

SAMPLE = 40  # The baseline is timed on one user in this many, and scaled up.


def arrays(user: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    user = user.sort_values(["local_us", "location_id"])
    place = pd.factorize(user["location_id"])[0].astype(np.int32)
    return user, user["local_us"].to_numpy(), place, np.array([0, len(user)], np.int32)


def one_users_motifs(rows: pd.DataFrame) -> pd.DataFrame:
    rows, time_us, _, bounds = arrays(rows)
    activity = pd.Index(city.ACTIVITIES).get_indexer(rows["activity"]).astype(np.int32)
    day = (time_us - 5 * HOUR_US) // DAY_US
    steps, day_bounds, *_ = motifs.day_sequences(time_us, day, activity, bounds, 10 * MINUTE_US)
    key, count, _ = motifs.count_candidates(
        steps, day_bounds, np.ones(len(day_bounds) - 1, np.int64), 10**9
    )
    return pd.DataFrame({"key": key, "value": count.astype(float)})


def one_users_predictability(rows: pd.DataFrame) -> pd.DataFrame:
    _, _, place, bounds = arrays(rows)
    places = np.array([place.max() + 1], np.int32)
    lz = len(place) * np.log2(len(place)) / lempel_ziv.match_sums(place, bounds)
    entropies = lz, predictability.shannon_entropies(place, bounds, places)
    return pd.DataFrame(
        {"key": [0, 1], "value": [predictability.predictabilities(s, places)[0] for s in entropies]}
    )


def one_users_regularity(rows: pd.DataFrame) -> pd.DataFrame:
    _, time_us, place, bounds = arrays(rows)
    since_start = time_us - midnight_us(FIRST_MONDAY)
    keys, _, scores = regularity.score_chronologies(since_start, place, bounds, 7 * DAY_US, 4, 1, 2)
    return pd.DataFrame({"key": keys[:, 1].astype(np.int64), "value": scores})


def per_user(visits: DataFrame, body: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
    computed(visits.groupBy("user_id").applyInPandas(body, "key bigint, value double"))


def candidates(users: DataFrame, context: Context) -> DataFrame:
    settings = context.settings[MotifSettings]
    rare = context.cache(days.rare_places(users, settings.min_place_visits))
    marked, activities = days.with_rare_places(users, rare), days.list_activities(users)
    return days.candidate_days(days.distinct_days(days.user_days(marked, activities, settings)))


def entropies(users: DataFrame, context: Context) -> DataFrame:
    return registry.JOBS["predictability"].per_user({"trajectories": users}, context)


def irregularities(users: DataFrame, context: Context) -> DataFrame:
    return registry.JOBS["regularity"].per_user({"trajectories": users}, context).rows


def per_batch(users: DataFrame, main_table: Callable[[DataFrame, Context], DataFrame]) -> None:
    with Context() as context:
        computed(main_table(users, context))


JOBS = {
    "motifs": (one_users_motifs, candidates),
    "predictability": (one_users_predictability, entropies),
    "regularity": (one_users_regularity, irregularities),
}

with scratch() as folder:
    spark = habitus.session("spark")
    for name, users in ("warm-up", 2000), ("lake", round(200_000 * SCALE)):
        lake = habitus.open_lake(Path(folder) / name)
        count = lake.ingest("visits", generate(spark, "taps", Population(users, 28, 0))).row_counts[
            "visits"
        ]
        packing = lake.run("trajectories", *(JOBS if name == "warm-up" else []))[
            "trajectories"
        ].duration_s
    sample = lake.table("visits").where(F.xxhash64("user_id") % SAMPLE == 0)
    sample = sample.select(
        "user_id", local_clock_us().alias("local_us"), "location_id", "activity"
    ).cache()
    heading(
        f"{count:,} visits in a warm session; packing them once took {packing:.1f} s. Other: the "
        f"job's main kernel under groupBy(user).applyInPandas, timed on one user in {SAMPLE} and "
        "scaled up."
    )
    for job, (body, main_table) in JOBS.items():
        per_user(sample.limit(2000), body)
        theirs = SAMPLE * seconds(partial(per_user, sample, body))
        faster(
            f"{job}, the same result",
            seconds(partial(per_batch, lake.table("trajectories"), main_table)),
            theirs,
            20,
        )
        faster(
            f"{job}, the whole job with every table written",
            seconds(partial(lake.run, job)),
            theirs,
            20,
        )
