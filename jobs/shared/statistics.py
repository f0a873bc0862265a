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
        """Its standard error."""
        return (self.high - self.low) / (2 * Z_95)


def around(value: float, error: float, people: int) -> Estimate:
    """Student's interval, from a standard error."""
    reach = float(stdtrit(max(people - 1, 1), 0.975)) * error
    return Estimate(value, value - reach, value + reach)


def ratio_of(totals: Floats | Ints, counts: Floats | Ints | None = None) -> Estimate:
    """The sum of each person's total over the sum of their counts, which are 1 unless given.

    The interval is the jackknife's, which leaves out one person at a time.
    """
    counts = np.ones(len(totals)) if counts is None else counts
    value, rest = float(totals.sum() / counts.sum()), counts.sum() - counts
    without = np.divide(totals.sum() - totals, rest, np.full(len(rest), value), where=rest > 0)
    return around(value, float(np.sqrt((len(totals) - 1) * without.var())), len(totals))


def share_of(share: float, people: float) -> Estimate:
    """Wilson's interval for a share of so many independent people."""
    spread = Z_95**2 / people
    centre = (share + spread / 2) / (1 + spread)
    reach = np.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    return Estimate(share, max(min(centre - reach, share), 0), min(max(centre + reach, share), 1))


def ranks_around_median(people: int) -> tuple[int, int]:
    """The ranks, from 0, of the two values between which the median lies 95 times in 100."""
    below = int(np.nan_to_num(bdtrik(0.025, people, 0.5)))
    return below, people - 1 - below


def p_of_gain(total: Floats | float, squares: Floats | float) -> Floats:
    """How often chance gives so large a sum of people's gains, if a loss is as likely as a gain.

    The sum is measured against the root of the summed squares, so a few people with large gains
    cannot carry it, however heavy the tail.
    """
    p_value: Floats = ndtr(-total / np.sqrt(np.maximum(squares, 1e-24)))
    return p_value


def p_of_gains(gains: Floats) -> float:
    """`p_of_gain`, from each person's gain."""
    return float(p_of_gain(gains.sum(), (gains**2).sum()))


def p_of_difference(difference: float, *errors: float) -> float:
    """How often chance puts one estimate so far above another, from their standard errors."""
    return float(p_of_gain(difference, sum(error**2 for error in errors)))


def adjusted(p_values: Floats, tests: Floats | Ints | None = None) -> Floats:
    """Benjamini and Hochberg's adjustment. `tests` says how many tests gave each p-value.

    Of the tests at or under some level after it, at most that share is expected to be false.
    """
    order = np.argsort(p_values)
    rank = np.cumsum(np.ones(len(order)) if tests is None else tests[order])
    scaled = p_values[order] * rank[-1:] / rank
    result = np.empty(len(order))
    result[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(result, 1)
