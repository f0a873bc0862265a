"""Chooses the features and the users that groups are fitted on, or takes saved groups."""

from functools import reduce
from operator import and_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import mean, steady
from habitus.jobs.profiles import naming
from habitus.jobs.profiles.chance import GROUPS, weigh_groups
from habitus.jobs.profiles.groups import identify
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.shared.samples import seeded_sample
from habitus.model.errors import HabitusError
from habitus.pipeline.context import Context
from habitus.udfs.profiles.features import FEATURES
from habitus.udfs.profiles.model import Groups, Scale, standardised


def _moments(users: DataFrame, names: list[str]) -> tuple[int, dict[str, tuple[int, float, float]]]:
    """The number of users, and each feature's count, mean and standard deviation."""
    parts = (F.struct(F.count(name), mean(name), steady(F.stddev_pop(name))) for name in names)
    total, *found = users.agg(F.count("*"), *parts).collect()[0]
    return total, {name: (n, m or 0, s or 0) for name, (n, m, s) in zip(names, found, strict=True)}


def fit(users: DataFrame, histories: DataFrame, context: Context) -> Groups | None:
    """Fit groups on the features that most users have and that vary; None with too few users.

    `users` holds the features, and `histories` the trajectories. The groups get names only if they
    are above chance, or if `naming` is `paper`. Otherwise they are numbered.
    """
    settings, seed = context.settings[ProfileSettings], context.settings.seed
    total, overall = _moments(users, list(FEATURES))
    ranges = {
        name: (
            centre - settings.outlier_deviations * deviation,
            centre + settings.outlier_deviations * deviation,
        )
        for name, (count, centre, deviation) in overall.items()
        if 2 * count > total and deviation > 1e-9
    }
    inside = ((F.col(name) > low) & (F.col(name) < high) for name, (low, high) in ranges.items())
    usable = users.where(reduce(and_, inside, F.lit(True)))
    count, moments = _moments(usable, list(ranges))
    if count < settings.min_users or len(ranges) < 2:
        context.notes.append(
            f"Groups need {settings.min_users} users who differ in their features "
            f"(profiles.min_users); {count:,} have {settings.min_visits} visits "
            f"(profiles.min_visits) to {settings.min_places} places and are not outliers."
        )
        return None
    if left_out := [name for name in FEATURES if name not in ranges]:
        context.notes.append(
            f"The data does not support {' or '.join(left_out)}, so groups use the other features."
        )
    if count > settings.sample_users:
        context.notes.append(f"Groups were fitted on a sample of {settings.sample_users:,} users.")
    scales = {
        name: Scale(
            mean=centre, deviation=deviation or 1, low=ranges[name][0], high=ranges[name][1]
        )
        for name, (_, centre, deviation) in moments.items()
    }
    points = standardised(seeded_sample(usable, settings.sample_users, seed), scales)
    groups = identify(points, scales, settings, seed)
    groups.steadiness = weigh_groups(histories, groups, context)
    if settings.naming == "paper":
        groups.names = naming.by_the_papers_rule(groups)
    elif context.is_above_chance(GROUPS):
        groups.names = naming.by_fit(groups, points, settings.significance)
    return groups


def saved(model: DataFrame, users: DataFrame) -> Groups:
    """The groups in a `profile_model` table. It is an error if no user has a feature they need."""
    if not (row := model.first()):
        raise HabitusError(
            "There are no saved groups there; run `habitus profiles` on data with enough users "
            "first."
        )
    groups = Groups.model_validate_json(row.groups)
    total, moments = _moments(users, list(groups.scales))
    if lacking := [name for name, (count, *_) in moments.items() if total and not count]:
        raise HabitusError(
            f"The saved groups need {' and '.join(lacking)}; ingest visits with coordinates."
        )
    return groups
