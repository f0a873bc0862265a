"""Each measure's mean in each group, and the test of its difference from the reference group.

The results are rows of the `comparison` table. A tested row also has `fewest`: the number of users
in the smaller of its two groups.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F
from scipy.special import stdtr

from habitus.engine.columns import mean, steady
from habitus.jobs.compare.groups import Grouping
from habitus.jobs.compare.measures import Measure, Measured
from habitus.jobs.compare.sides import Sides, is_part, person
from habitus.jobs.shared.statistics import around, p_of_gain

Row = dict[str, Any]


class _Moments(NamedTuple):
    users: int
    mean: float
    variance: float

    @property
    def error(self) -> float:
        """The standard error of the mean."""
        return float(np.sqrt(self.variance / self.users))


def _moments(value: Column) -> Column:
    """An aggregate that gives the fields of `_Moments` as a struct."""
    value = value.cast("double")
    return F.struct(F.count(value), mean(value), F.coalesce(steady(F.var_samp(value)), F.lit(0.0)))


def _described(measure: Measure, group: str, reference: str, own: _Moments) -> Row:
    """The columns of `comparison` that describe one group: its mean and that mean's interval."""
    value, low, high = around(own.mean, own.error, own.users)
    if measure.unit == "share":
        low, high = max(low, 0), min(high, 1)
    interval = {"low": low, "high": high} if own.users > 1 else {}
    names = {"measure": measure.name, "meaning": measure.meaning, "unit": measure.unit}
    return (
        names
        | {"group": group, "reference": reference, "users": own.users, "value": value}
        | interval
    )


def _difference(gap: float, error: float, people: int, deviation: float, p_value: float) -> Row:
    """The columns of `comparison` that describe a difference of means, `gap`.

    `error` is the gap's standard error, and `deviation` the standard deviation of the users'
    values. If that is 0, any gap counts as a huge effect.
    """
    names = "difference", "difference_low", "difference_high"
    effect = gap / deviation if deviation else np.sign(gap) * 1e9
    found = dict(zip(names, around(gap, error, people), strict=True))
    return found | {"effect": effect, "p_value": p_value}


def between_groups(measured: Measured, grouping: Grouping) -> Iterator[Row]:
    """A row for each measure and group. Each group is tested against the largest group."""
    rows = measured.rows.select("user_id", *measured.measures).join(grouping.members, "user_id")
    totals = rows.groupBy("group").agg(*(_moments(F.col(key)) for key in measured.measures))
    by_group, reference = {row[0]: row[1:] for row in totals.collect()}, grouping.names[0]
    for at, measure in enumerate(measured.measures.values()):
        found = {group: _Moments(*own[at]) for group, own in by_group.items() if own[at][0]}
        for group, own in found.items():
            row, other = _described(measure, group, reference, own), found.get(reference)
            if group != reference and other and min(own.users, other.users) > 1:
                row |= _unpaired(own, other) | {"fewest": min(own.users, other.users)}
            yield row


def _unpaired(own: _Moments, other: _Moments) -> Row:
    """Test two groups' means with Welch's test and Student's, and take the larger p-value.

    With heavy-tailed values, Welch's test gives false positives when a small group happens to lack
    an extreme user, and Student's when a small group happens to have one.
    """
    gap, pooled_freedom = own.mean - other.mean, own.users + other.users - 2
    error = float(np.hypot(own.error, other.error))
    spread = sum(each.error**4 / (each.users - 1) for each in (own, other))
    freedom = error**4 / spread if spread else pooled_freedom
    deviation = np.sqrt(
        sum((each.users - 1) * each.variance for each in (own, other)) / pooled_freedom
    )
    pooled_error = deviation * np.sqrt(1 / own.users + 1 / other.users)
    p_value = max(
        2 * stdtr(degrees, -abs(gap) / max(each, 1e-12))
        for degrees, each in ((freedom, error), (pooled_freedom, pooled_error))
    )
    return _difference(gap, error, round(freedom) + 1, deviation, p_value)


def between_sides(measured: Measured, sides: Sides) -> Iterator[Row]:
    """Two rows for each measure, one for each side, with a paired test of their difference.

    A person counts for a measure only if they have a value on both sides.
    """
    measures = {key: each for key, each in measured.measures.items() if not each.is_total}

    def side(key: str, number: int) -> Column:
        return F.max(F.when(is_part(number), F.col(key))).alias(f"{key}_of_{number}")

    def moments(key: str) -> Column:
        first, second = (F.col(f"{key}_of_{number}") for number in (0, 1))
        gain = second - first
        values = F.when(gain.isNotNull(), first), F.when(gain.isNotNull(), second), gain
        return F.struct(*map(_moments, values))

    both = (side(key, number) for key in measures for number in (0, 1))
    pairs = measured.rows.select("user_id", *measures).groupBy(person().alias("person")).agg(*both)
    reference, other = sides.names
    for measure, own in zip(
        measures.values(), pairs.agg(*map(moments, measures)).collect()[0], strict=True
    ):
        first, second, gain = (_Moments(*each) for each in own)
        if not gain.users:
            continue
        squares = (gain.users - 1) * gain.variance + gain.users * gain.mean**2
        p_value = 2 * float(p_of_gain(gain.users * abs(gain.mean), squares))
        deviation = np.sqrt((first.variance + second.variance) / 2)
        tested = _difference(gain.mean, gain.error, gain.users, deviation, p_value)
        yield _described(measure, reference, reference, first)
        yield _described(measure, other, reference, second) | tested | {"fewest": gain.users}
