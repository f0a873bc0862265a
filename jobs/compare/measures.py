"""The measures of each user, from the per-user steps of the other jobs."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean
from habitus.engine.frames import each_batch, with_columns
from habitus.jobs.compare.spec import CompareSettings
from habitus.jobs.forecast import job as forecast
from habitus.jobs.motifs import job as motifs
from habitus.jobs.movement import job as movement
from habitus.jobs.predictability import job as predictability
from habitus.jobs.profiles import job as profiles
from habitus.jobs.quality import job as quality
from habitus.jobs.regularity import job as regularity
from habitus.pipeline.context import Context, Frames
from habitus.udfs.motifs.counting import motif_shares
from habitus.udfs.profiles.model import OTHER, Groups


class Measure(NamedTuple):
    """One quantity that is measured of each user. `meaning` is a noun phrase for sentences."""

    name: str
    meaning: str
    unit: Literal["number", "share", "metres"] = "number"
    # Whether it grows with the number of days covered. If so, two parts of a person's time, such as
    # weekdays and weekends, are not compared on it.
    is_total: bool = False


class Measured(NamedTuple):
    """Rows with user_id and a column for each measure; `measures` is keyed by column name."""

    rows: DataFrame
    measures: Mapping[str, Measure]

    @classmethod
    def of(cls, rows: DataFrame, *measures: Measure) -> Measured:
        """From rows whose columns have the measures' own names."""
        return cls(rows, {measure.name: measure for measure in measures})


# Measures by the name of their family: a set of measures that describe much the same thing.
Families = dict[str, Measured]

_COVERAGE = (
    Measure("rows", "the number of rows", is_total=True),
    Measure("active_days", "the number of days with data", is_total=True),
    Measure("span_days", "the number of days from first to last sight", is_total=True),
    Measure("rows_per_active_day", "the number of rows on a day with data"),
)
_RANGE = (
    Measure("locations", "the number of places visited"),
    Measure("radius_of_gyration_m", "the usual distance from the centre of one's places", "metres"),
)
_TRAVEL = (
    Measure("distance_m", "the distance covered over as many visits", "metres"),
    Measure("longest_jump_m", "the longest move", "metres"),
    Measure("k_radius_m", "the spread of one's commonest places", "metres"),
    Measure("farthest_from_home_m", "the farthest distance from home", "metres"),
    Measure("commute_m", "the distance from home to work", "metres"),
    Measure("trips", "the number of trips among as many visits"),
)
_PREDICTABILITY = (
    Measure("pi_lz", "the bound on predictability", "share"),
    Measure("pi_lz_shuffled", "the bound on predictability with visits in random order", "share"),
    Measure("pi_shannon", "the bound on predictability from frequencies alone", "share"),
    Measure("pi_random", "the chance that a blind guess at the next place is right", "share"),
    Measure("entropy_lz", "the uncertainty of the next place, in bits,"),
    Measure("entropy_shannon", "the uncertainty of a place from frequencies alone, in bits,"),
    Measure("entropy_random", "the uncertainty of a blind guess at a place, in bits,"),
)
_FORECAST = (
    Measure("accuracy", "the accuracy of the forecast", "share"),
    Measure("accuracy_top5", "the accuracy of the forecast with five guesses", "share"),
    Measure("accuracy_favourite", "the accuracy of guessing the favourite place", "share"),
    Measure("accuracy_markov", "the accuracy of guessing from the last place", "share"),
    Measure("new_place_share", "the share of visits to a new place", "share"),
)
_FEATURES = (
    Measure("degree_beta", "the dominance of one base among one's places"),
    Measure("transition_beta", "the dominance of a few repeated trips"),
    Measure("median_distance_m", "the length of a typical trip", "metres"),
    Measure("decile9_distance_m", "the length of the longer trips", "metres"),
    Measure("journey_length", "the number of stops on a round from home"),
    Measure("hub_size", "the spread of visits over places"),
)


def coverage(inputs: Frames, context: Context) -> Families:
    """How much data each user has in the first input with rows: visits, encounters or usage."""
    if not (covered := quality.per_user(inputs, context)):
        return {}
    users, pace = next(iter(covered.values())).users, F.col("rows") / F.col("active_days")
    return {"coverage": Measured.of(users.withColumn("rows_per_active_day", pace), *_COVERAGE)}


def of_equal_histories(equal: DataFrame, context: Context) -> Families:
    """The measures that depend on a history's length, from trajectories cut to equal length."""
    inputs = {"trajectories": equal}
    return {
        "range": Measured.of(equal, *_RANGE),
        "travel": Measured.of(movement.per_user(inputs, context), *_TRAVEL),
        "predictability": Measured.of(predictability.per_user(inputs, context), *_PREDICTABILITY),
        "forecast": Measured.of(forecast.per_user(inputs, context), *_FORECAST),
        "features": Measured.of(context.cache(profiles.per_user(inputs, context)), *_FEATURES),
    }


def timing(users: DataFrame, context: Context) -> Families:
    """Each user's mean irregularity, less that of as many visits at random times.

    Both rise with the number of visits, so the subtraction makes busy and quiet users comparable.
    """
    if not (scored := regularity.per_user({"trajectories": users}, context)):
        return {}
    measure = Measure("irregularity_beyond_random", "irregularity, less that of random times,")
    excess = mean(F.col("irregularity") - F.col("irregularity_random")).alias(measure.name)
    return {"timing": Measured.of(scored.rows.groupBy("user_id").agg(excess), measure)}


def motif_days(users: DataFrame, context: Context) -> Families:
    """The share of each user's days that hold each of the commonest motifs."""
    if not (by_user := motifs.per_user({"trajectories": users}, context)):
        return {}
    found = motifs.mine(by_user, context).motifs[: context.settings[CompareSettings].motifs]
    measures = {
        f"motif_{at}": Measure(f"motif: {name}", f"the share of days with {name}", "share")
        for at, name in enumerate(found["motif"])
    }
    schema = ", ".join(["user_id string", *(f"{name} double" for name in measures)])
    shares = each_batch(by_user.rows, motif_shares, schema, found["candidate"].to_numpy())
    return {"motifs": Measured(shares, measures)} if measures else {}


def profile_shares(profiled: DataFrame, groups: Groups) -> Measured:
    """A 0-or-1 measure for each profile, from rows with user_id and profile.

    Its mean over a group of users is the share of them who have that profile.
    """
    names = {f"profile_{at}": name for at, name in enumerate(groups.names) if name != OTHER}
    measures = {
        key: Measure(f"profile: {name}", f"the share with the profile “{name}”", "share")
        for key, name in names.items()
    }
    has = {key: (F.col("profile") == name).cast("double") for key, name in names.items()}
    return Measured(with_columns(profiled, has), measures)
