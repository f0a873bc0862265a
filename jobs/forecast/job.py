"""The forecast: each user's accuracy and next places, then the totals of all guesses."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean
from habitus.engine.frames import each_batch, local_frame
from habitus.jobs.forecast import tables
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.shared.gains import paired_gain
from habitus.native.predictability.entropy import FIXED_POINT
from habitus.pipeline.context import Context, Frames
from habitus.udfs.forecast import HISTORY_STEPS, MILLION, SUMS, Kind, scores_and_totals

ACCURACY = "forecast.accuracy"
_AHEAD = "ahead array<struct<rank:int,location_id:string,probability:double>>"
_TOTALS = (
    "totals array<struct<kind:int,key:int,label:string,"
    f"{','.join(f'{name}:bigint' for name in (*SUMS, 'users'))}>>"
)


def per_user(inputs: Frames, context: Context) -> DataFrame:
    """The `forecast` table, with two more columns that are lists.

    `ahead` holds the user's rows of `next_places`. `totals` holds sums over the guesses of a whole
    batch of users, and is filled only in the batch's first row.
    """
    settings = context.settings[PredictabilitySettings]
    needed = (
        inputs["trajectories"]
        .where(F.col("visits") >= settings.min_visits)
        .select(
            *("user_id", "visits", "locations", "time_us", "utc_offset_s", "direction"),
            *("place", "place_ids", "activity", "activities"),
        )
    )
    return each_batch(
        needed, scores_and_totals, f"{tables.FORECAST.ddl()}, {_AHEAD}, {_TOTALS}", settings
    )


def summarize(scores: DataFrame, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    scores, least = context.cache(scores), context.settings[PredictabilitySettings].min_visits
    scored, needs = scores.count(), f"{least} visits (predictability.min_visits)"
    if not scored:
        context.notes.append(f"No user has {needs}, so there is no forecast.")
        return {}
    context.left_out(inputs["trajectories"].count() - scored, f"with under {needs}")
    _weigh_accuracy(scores, context)
    means = (mean(name).alias(name) for name in (*(each.name for each in tables.SHARES), "pi_lz"))
    return _pooled(scores) | {
        tables.FORECAST.name: scores,
        tables.NEXT_PLACES.name: scores.select("user_id", F.inline("ahead")),
        tables.SUMMARY.name: scores.agg(
            F.sum("predictions").alias("predictions"), F.count("*").alias("users"), *means
        ),
    }


def _weigh_accuracy(scores: DataFrame, context: Context) -> None:
    """Test whether the forecast beats guessing each user's favourite place; record the evidence."""
    gain = F.col("accuracy") - F.col("accuracy_favourite")
    context.evidence[ACCURACY] = paired_gain(scores, gain, F.col("accuracy"))


def _pooled(scores: DataFrame) -> dict[str, DataFrame]:
    """The tables by hour, activity, length of history and stated probability.

    They pool all users' guesses, so a user with more visits has more weight.
    """
    sums = (
        scores.select(F.inline("totals"))
        .groupBy("kind", "key", "label")
        .agg(*(F.sum(name).alias(name) for name in (*SUMS, "users")))
        .toArrow()
        .to_pandas()
    )
    bound = sums[sums["kind"] == Kind.BOUND].set_index("key")
    shares = {
        share.name: sums[name] / sums["predictions"]
        for share, name in zip(tables.SHARES, SUMS[1:], strict=False)
    }
    rows = sums.assign(**shares, probability=sums["probability"] / MILLION / sums["predictions"])
    hours, activities, history, tenths = (
        rows[rows["kind"] == kind] for kind in (Kind.HOUR, Kind.ACTIVITY, Kind.HISTORY, Kind.TENTH)
    )
    found = {
        tables.HOURS: hours.assign(
            slot=hours["key"],
            pi=hours["key"].map(bound["probability"] / bound["users"] / FIXED_POINT).astype(float),
            pi_users=bound["users"].reindex(hours["key"], fill_value=0).to_numpy(),
        ),
        tables.ACTIVITIES: activities.assign(activity=activities["label"]),
        tables.HISTORY: history.assign(visits_from=HISTORY_STEPS[history["key"]]),
        tables.CALIBRATION: tenths.assign(probability_from=tenths["key"] / 10),
    }
    return {
        table.name: local_frame(scores.sparkSession, own, table) for table, own in found.items()
    }
