"""Whether predictability rises and falls through the week by more than a shuffle's does.

A user's **excess** in an hour is their predictability there, less that of their shuffled places,
less their mean of this over the week. With no rhythm, it is as likely to be negative as positive.
"""

import numpy as np
from scipy.special import fdtrc

from habitus.jobs.shared.statistics import ratio_of
from habitus.model.findings import Evidence
from habitus.model.settings import MIN_PEOPLE
from habitus.model.units import WEEK_HOURS
from habitus.native.shared.jit import Flags, Floats

# Cycles in a week, down to those of 4 hours.
CYCLES = np.arange(1, 43)
_SWING_THAT_MATTERS = 0.01
# In standard errors, the median of the strongest of so many cycles in noise.
_TYPICAL_STRONGEST = np.sqrt(2 * np.log(len(CYCLES) / np.log(2)))


def waves_of(excess: Floats) -> Floats:
    """The Fourier coefficients of each user's excess: (user, cycle, cosine or sine)."""
    spectrum = np.fft.rfft(excess)[:, CYCLES]
    return np.stack([spectrum.real, -spectrum.imag], axis=-1)


def p_of_cycles(waves: Floats) -> Floats:
    """Hotelling's test that the users' waves of each cycle cancel out, allowing for all cycles."""
    users = np.count_nonzero(np.abs(waves).max(axis=(1, 2), initial=0) > 1e-9)
    if users < MIN_PEOPLE:
        return np.ones(len(CYCLES))
    total, squares = waves.sum(axis=0), np.einsum("uca,ucb->cab", waves, waves)
    inverse = np.linalg.pinv(squares, rcond=1e-9, hermitian=True)
    explained = np.einsum("ca,cab,cb->c", total, inverse, total).clip(0, users - 1e-9)
    p_values: Floats = fdtrc(2, users - 2, (users - 2) / 2 * explained / (users - explained))
    return p_values * len(CYCLES)


def strongest(excess: Floats, scored: Flags, waves: Floats, *, sampled: bool) -> Evidence:
    """The swing: from trough to peak of the strongest cycle's wave, fitted to the excess."""
    p_values, total = p_of_cycles(waves), waves.sum(axis=0)
    # Of the cycles that are beyond doubt, the largest is the one to name.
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
