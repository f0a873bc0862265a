"""Predictability's tests of chance: of the order of visits, of rhythms, and of activities.

Each `weigh_` function records its evidence in the context, under the name of its finding.
"""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.special import bdtrc

from habitus.jobs.predictability import rhythm
from habitus.jobs.predictability.segments import MEASURES, SEGMENT_NAMES
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.shared.gains import GAP_THAT_MATTERS, paired_gain
from habitus.jobs.shared.samples import sample_of_histories
from habitus.jobs.shared.statistics import p_of_gains, ratio_of, share_of
from habitus.model.findings import LEVEL, Evidence
from habitus.model.units import WEEK_HOURS
from habitus.native.shared.jit import Floats
from habitus.pipeline.context import Context
from habitus.udfs.forecast import accuracies
from habitus.udfs.predictability.context import gains_within_activities
from habitus.udfs.predictability.entropy import long_histories, shuffled_places
from habitus.udfs.predictability.states import hourly_weeks, segment_members
from habitus.udfs.shared.arrow import flat, numbers

ORDER, RHYTHM, OWN_RHYTHM, ACTIVITY = (
    f"predictability.{name}" for name in ("order", "rhythm", "own_rhythm", "activity")
)
# The key in `context.figures` of the forecast's median accuracy, which is quoted with the bound.
ACHIEVED = "predictability.achieved"
_RATIO_THAT_MATTERS = 2


def weigh_order(scored: DataFrame, context: Context) -> None:
    """Test whether users' pi_lz exceeds that of their own visits in random order."""
    gap = F.col("pi_lz") - F.col("pi_lz_shuffled")
    context.evidence[ORDER] = paired_gain(scored, gap, gap)


def weigh_own_rhythms(rhythms: DataFrame, context: Context) -> None:
    """Test whether more users have a significant rhythm than false positives would explain."""
    users, rhythmic = rhythms.agg(F.count("*"), F.count_if("significant")).collect()[0]
    chance = 1 - context.settings[PredictabilitySettings].confidence
    if users:
        context.evidence[OWN_RHYTHM] = Evidence(
            *share_of(rhythmic / users, users),
            chance=chance,
            people=users,
            p_value=float(bdtrc(rhythmic - 1, users, chance)),
            matters=rhythmic / users >= _RATIO_THAT_MATTERS * chance,
        )


def weigh_sample(users: DataFrame, context: Context) -> dict[str, Floats]:
    """Test the weekly rhythm and the activities on a sample, and record the forecast's accuracy.

    `users` are trajectories with the column `quartiles`. Returns, for each segment, the periods in
    hours at which it has a rhythm beyond chance.
    """
    settings, seed = context.settings[PredictabilitySettings], context.settings.seed
    if not (sample := sample_of_histories(users, seed)):
        return {}
    histories = long_histories(sample.users, settings, context.row_kind)
    if not len(histories):
        return {}
    context.figures[ACHIEVED] = float(np.median(accuracies(sample.users, settings)["accuracy"]))
    real, chance = gains_within_activities(histories, settings.min_visits, seed)
    if len(real):
        context.evidence[ACTIVITY] = Evidence(
            *ratio_of(real),
            chance=chance.mean(),
            people=len(real),
            p_value=p_of_gains(real - chance),
            matters=bool(real.mean() - chance.mean() >= GAP_THAT_MATTERS),
            sampled=sample.is_partial,
        )
    return _weigh_rhythm(histories, context, sampled=sample.is_partial)


def _weigh_rhythm(users: pa.RecordBatch, context: Context, *, sampled: bool) -> dict[str, Floats]:
    """Test the weekly rhythm against shuffled places. Returns the same as `weigh_sample`."""
    least = context.settings[PredictabilitySettings].min_slot_visits
    places = flat(users["place"]), shuffled_places(users, context.settings.seed)
    gain = np.subtract(*(hourly_weeks(users, each, least) for each in places))
    compared = np.count_nonzero(~np.isnan(gain), axis=1) >= 2
    if not compared.any():
        return {}
    gain = gain[compared]
    excess = np.nan_to_num(gain - np.nanmean(gain, axis=1, keepdims=True))
    waves = rhythm.waves_of(excess)
    context.evidence[RHYTHM] = rhythm.strongest(excess, ~np.isnan(gain), waves, sampled=sampled)
    if not context.is_above_chance(RHYTHM):
        return {}
    members = segment_members(numbers(users["quartiles"])[compared], len(MEASURES))
    return {
        segment: WEEK_HOURS / rhythm.CYCLES[rhythm.p_of_cycles(waves[own]) <= LEVEL]
        for segment, own in zip(SEGMENT_NAMES, members, strict=True)
    }
