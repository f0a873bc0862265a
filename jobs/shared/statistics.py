"""Intervals and tests in which people, and not rows, are the independent units."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrik, ndtr, ndtri, stdtrit

from habitus.native.shared.jit import Floats, Ints

Z_95 = float(ndtri(0.975))


class Estimate(NamedTuple):
    """A value, with the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def error(self) -> float:
        """The standard error that the interval implies, under a normal approximation."""
        return (self.high - self.low) / (2 * Z_95)


def around(value: float, error: float, people: int) -> Estimate:
    """The value with its 95% Student's t interval, from its standard error."""
    reach = float(stdtrit(max(people - 1, 1), 0.975)) * error
    return Estimate(value, value - reach, value + reach)


def ratio_of(totals: Floats | Ints, counts: Floats | Ints | None = None) -> Estimate:
    """sum(totals) / sum(counts), with one element a person. Without `counts`, the mean.

    The interval is the jackknife's, which leaves out one person at a time.
    """
    counts = np.ones(len(totals)) if counts is None else counts
    value, rest = float(totals.sum() / counts.sum()), counts.sum() - counts
    without = np.divide(totals.sum() - totals, rest, np.full(len(rest), value), where=rest > 0)
    return around(value, float(np.sqrt((len(totals) - 1) * without.var())), len(totals))


def share_of(share: float, people: float) -> Estimate:
    """The share with its 95% Wilson interval, for a sample of `people` independent people."""
    spread = Z_95**2 / people
    centre = (share + spread / 2) / (1 + spread)
    reach = np.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return Estimate(share, max(min(centre - reach, share), 0), min(max(centre + reach, share), 1))


def ranks_around_median(people: int) -> tuple[int, int]:
    """The ranks, from 0, of the two values between which the median lies 95 times in 100."""
    below = int(np.nan_to_num(bdtrik(0.025, people, 0.5)))
    return below, people - 1 - below


def p_of_gain(total: Floats | float, squares: Floats | float) -> Floats:
    """The one-sided p-value of a sum of people's gains, if a loss is as likely as a gain.

    A gain is one person's observed value less their baseline. `total` is the sum of the gains, and
    `squares` the sum of their squares. The statistic is total / sqrt(squares), taken as standard
    normal, so a few people with large gains cannot make it significant, however heavy the tail.
    """
    p_value: Floats = ndtr(-total / np.sqrt(np.maximum(squares, 1e-24)))
    return p_value


def p_of_gains(gains: Floats) -> float:
    """`p_of_gain`, from each person's gain."""
    return float(p_of_gain(gains.sum(), (gains**2).sum()))


def p_of_difference(difference: float, *errors: float) -> float:
    """The one-sided p-value of a difference between estimates with these standard errors."""
    return float(p_of_gain(difference, sum(error**2 for error in errors)))


def adjusted(p_values: Floats, tests: Floats | Ints | None = None) -> Floats:
    """The p-values after Benjamini and Hochberg's adjustment for the false discovery rate.

    Of the tests whose adjusted value is at most q, at most a share q is expected to be false
    discoveries. `tests` says how many tests share each p-value, by default one.
    """
    order = np.argsort(p_values)
    rank = np.cumsum(np.ones(len(order)) if tests is None else tests[order])
    scaled = p_values[order] * rank[-1:] / rank
    result = np.empty(len(order))
    result[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(result, 1)
