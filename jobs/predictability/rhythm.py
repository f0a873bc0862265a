"""Tests whether predictability rises and falls through the week more than with shuffled places.

A user's *gain* in an hour of the week is their predictability in that hour, minus the same with
their places shuffled. Their *excess* is that gain minus their mean gain over the week. With no
rhythm, the excess is as likely to be negative as positive.
"""

import numpy as np
from scipy.special import fdtrc

from habitus.jobs.shared.statistics import ratio_of
from habitus.model.findings import Evidence
from habitus.model.settings import MIN_PEOPLE
from habitus.model.units import WEEK_HOURS
from habitus.native.shared.jit import Flags, Floats

# The frequencies that are tested, in cycles per week. The last has a period of 4 hours.
CYCLES = np.arange(1, 43)
_SWING_THAT_MATTERS = 0.01
# The median amplitude, in standard errors, of the strongest of these cycles in pure noise.
_TYPICAL_STRONGEST = np.sqrt(2 * np.log(len(CYCLES) / np.log(2)))


def waves_of(excess: Floats) -> Floats:
    """The Fourier coefficients of each user's excess: (user, cycle, cosine or sine)."""
    spectrum = np.fft.rfft(excess)[:, CYCLES]
    return np.stack([spectrum.real, -spectrum.imag], axis=-1)


def p_of_cycles(waves: Floats) -> Floats:
    """Each cycle's p-value in Hotelling's test that the users' mean wave is zero.

    The values are multiplied by the number of cycles (Bonferroni), and so can exceed 1.
    """
    users = np.count_nonzero(np.abs(waves).max(axis=(1, 2), initial=0) > 1e-9)
    if users < MIN_PEOPLE:
        return np.ones(len(CYCLES))
    total, squares = waves.sum(axis=0), np.einsum("uca,ucb->cab", waves, waves)
    inverse = np.linalg.pinv(squares, rcond=1e-9, hermitian=True)
    explained = np.einsum("ca,cab,cb->c", total, inverse, total).clip(0, users - 1e-9)
    p_values: Floats = fdtrc(2, users - 2, (users - 2) / 2 * explained / (users - explained))
    return p_values * len(CYCLES)


def strongest(excess: Floats, scored: Flags, waves: Floats, *, sampled: bool) -> Evidence:
    """The evidence for the strongest cycle. Its value is the fitted wave's trough-to-peak swing.

    `excess` and `scored` are (user, hour of the week). `scored` marks the hours with enough visits.
    """
    p_values, total = p_of_cycles(waves), waves.sum(axis=0)
    # Take the cycle with the lowest p-value. Among several under 1e-6, take the largest wave.
    best = np.lexsort([-np.hypot(*total.T), np.maximum(p_values, 1e-6)])[0]
    angle = 2 * np.pi * CYCLES[best] * np.arange(WEEK_HOURS) / WEEK_HOURS
    wave = np.cos(angle - np.arctan2(total[best, 1], total[best, 0])) / 2
    weight = scored @ wave**2 - (scored @ wave) ** 2 / scored.sum(axis=1)
    swing = ratio_of(excess @ wave, weight + 1e-12)
    return Evidence(
        *swing,
        chance=swing.error * _TYPICAL_STRONGEST,
        people=len(excess),
        p_value=min(p_values.min(), 1),
        matters=swing.value >= _SWING_THAT_MATTERS,
        sampled=sampled,
        subject=f"{WEEK_HOURS / CYCLES[best]:.3g}",
    )
