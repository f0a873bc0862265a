"""Comparisons: the other jobs measure each user, and this one sets the groups side by side."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.delta.types import arrow_schema
from habitus.engine.frames import each_batch, local_frame
from habitus.jobs.compare import measures
from habitus.jobs.compare.differences import between_groups, between_sides
from habitus.jobs.compare.groups import PROFILE, Grouping, grouping
from habitus.jobs.compare.measures import Measured
from habitus.jobs.compare.sides import Sides, sides_of
from habitus.jobs.compare.spec import COMPARISON, CompareSettings
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.profiles.tables import PROFILES
from habitus.jobs.trajectories.tables import TRAJECTORIES
from habitus.model.errors import HabitusError
from habitus.model.findings import LEVEL, Verdict
from habitus.model.settings import MIN_PEOPLE
from habitus.pipeline.context import Context, Frames
from habitus.udfs.profiles.model import Groups, vote
from habitus.udfs.trajectories.narrowing import shortened

# The family that holds the profiles' shares on histories cut to equal length. It is not stored: it
# only confirms the differences that were found on whole histories.
_CHECK = "check"


@dataclass(frozen=True)
class Compared:
    """The groups to compare, and each user's measures by the name of their family."""

    groups: Grouping | Sides
    families: dict[str, Measured]


def per_user(inputs: Frames, context: Context) -> Compared:
    if not (by := str(context.settings[CompareSettings].by or "").strip().lower()):
        raise HabitusError("Say what to compare, with --by ATTRIBUTE, profile, weekend or a date.")
    groups = sides_of(by) or grouping(by, inputs, context)
    own = groups.split(inputs, context) if isinstance(groups, Sides) else inputs
    # Discard the other jobs' messages and saved values: they would describe the split or shortened
    # histories that are made here, and not the lake's real users.
    quiet = replace(context, notes=[], private_notes=[], remembered={})
    families = measures.coverage(own, quiet)
    if (users := own.get(TRAJECTORIES.name)) is None:
        return Compared(groups, families)
    families |= measures.motif_days(users, quiet)
    if groups.by != "weekend":  # Irregularity can be scored only on whole weeks.
        families |= measures.timing(users, quiet)
    least = context.settings[PredictabilitySettings].min_visits
    if (wanted := groups.equal_visits(users, least)) is not None:
        schema = arrow_schema(TRAJECTORIES)
        equal = context.cache(
            each_batch(wanted, shortened, TRAJECTORIES.ddl(), schema, context.settings.seed)
        )
        families |= measures.of_equal_histories(equal, quiet)
        families |= _profile_shares(groups, families["features"].rows, inputs)
        _note_lengths(equal, groups, context)
    return Compared(groups, families)


def _profile_shares(
    groups: Grouping | Sides, features: DataFrame, inputs: Frames
) -> dict[str, Measured]:
    """The families of measures that say which profile each user has.

    There are none when the comparison is itself by profile, or when the profiles have only numbers
    for names (group_1, ...), as they do if they are not above chance.
    """
    saved = inputs["profile_model"].first()
    model = Groups.model_validate_json(saved.groups) if saved else None
    if not model or groups.by == PROFILE or all(n.startswith("group_") for n in model.names[:-1]):
        return {}
    on_equal = measures.profile_shares(each_batch(features, vote, PROFILES.ddl(), model), model)
    if isinstance(groups, Sides):
        return {"profiles": on_equal}
    return {"profiles": measures.profile_shares(inputs[PROFILES.name], model), _CHECK: on_equal}


def _note_lengths(equal: DataFrame, groups: Grouping | Sides, context: Context) -> None:
    """Tell the user how many visits of each person the equal-length measures are based on."""
    if visits := equal.agg(F.max("visits")).collect()[0][0]:
        length = (
            "as many of each person's visits on one side as on the other"
            if isinstance(groups, Sides)
            else f"{visits:,} visits of each person who has as many"
        )
        context.notes.append(f"Places, distances and predictability are compared on {length}.")


def summarize(found: Compared, inputs: Frames, context: Context) -> dict[str, DataFrame]:
    groups = found.groups
    rows = [
        row | {"family": family}
        for family, measured in found.families.items()
        for row in (
            between_sides(measured, groups)
            if isinstance(groups, Sides)
            else between_groups(measured, groups)
        )
    ]
    table = pd.DataFrame(rows, columns=[*COMPARISON.names, "fewest"])
    table = _with_verdicts(table.assign(by=groups.by), context)
    spark = inputs["user_quality"].sparkSession
    return {COMPARISON.name: local_frame(spark, table.round(10), COMPARISON)}


def _with_verdicts(table: pd.DataFrame, context: Context) -> pd.DataFrame:
    """Add each row's verdict, and multiply the p-values by the number of tests (Bonferroni)."""
    checks = table[table["family"] == _CHECK].set_index(["measure", "group"])
    table = table[table["family"] != _CHECK].reset_index(drop=True)
    is_enough, is_reference = table["fewest"] >= MIN_PEOPLE, table["group"] == table["reference"]
    # Profiles are clusters of these features, so the features differ between profiles in any data.
    is_circular = (table["by"] == PROFILE) & (table["family"] == "features")
    is_tested = is_enough & ~is_circular
    p_value = np.minimum(table["p_value"].astype(float) * is_tested.sum(), 1).where(is_tested)
    matters = table["effect"].abs() >= context.settings[CompareSettings].min_effect
    if len(checks):  # A difference in profiles must also hold on histories of equal length.
        check = checks.reindex(pd.MultiIndex.from_frame(table[["measure", "group"]]))
        holds = (check["p_value"].to_numpy() <= LEVEL) & (
            check["effect"].to_numpy() * table["effect"] > 0
        )
        matters &= holds | (table["family"] != "profiles")
    verdict = np.select(
        [is_reference | (is_circular & is_enough), ~is_enough, (p_value <= LEVEL) & matters],
        [Verdict.DESCRIPTIVE, Verdict.TOO_LITTLE_DATA, Verdict.ABOVE_CHANCE],
        Verdict.LIKE_CHANCE,
    )
    return table.assign(p_value=p_value, verdict=verdict)
