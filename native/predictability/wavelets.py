"""Morlet wavelet spectra and their red-noise significance (Torrence and Compo 1998).

Each row of an array is one series, and is treated as periodic: pad a series with zeros if its end
does not join its start. W is the wavelet transform. Weekly scales and periods are in hours.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from habitus.model.units import WEEK_HOURS
from habitus.native.shared.jit import Flags, Floats, Ints

OMEGA = 6.0
FOURIER_FACTOR = 4 * np.pi / (OMEGA + np.sqrt(2 + OMEGA**2))
_SCALES_PER_OCTAVE = 8
WEEK_SCALES = 2 * 2 ** (np.arange(43) / _SCALES_PER_OCTAVE)
WEEK_PERIODS = FOURIER_FACTOR * WEEK_SCALES
_DECORRELATION = 2.32
_NOISE_WEEKS = 20_000
# Below this variance a series differs from a flat one by rounding only.
_FLAT = 1e-18


def _morlet(length: int, scales: Floats, dt: float) -> Floats:
    """The daughter wavelets at the frequencies of a real FFT: (scale, frequency)."""
    omega = 2 * np.pi * np.fft.rfftfreq(length, dt)
    scale = scales[:, None]
    height = np.sqrt(2 * np.pi * scale / dt) * np.pi**-0.25
    return np.where(omega > 0, height * np.exp(-((scale * omega - OMEGA) ** 2) / 2), 0.0)


def local_power(series: Floats, scales: Floats, dt: float = 1.0) -> Floats:
    """The wavelet power |W|^2 of one series with samples `dt` apart: (scale, time)."""
    spectrum = np.fft.rfft(series) * _morlet(len(series), scales, dt)
    power: Floats = np.abs(np.fft.ifft(spectrum, len(series))) ** 2
    return power


def global_power(series: Floats, scales: Floats) -> Floats:
    """The mean over time of |W|^2 for each row: (row, scale).

    By Parseval's theorem it is |FFT|^2 times one matrix, so no inverse transform is needed.
    """
    length = series.shape[1]
    spectrum = np.fft.rfft(series)
    energy = spectrum.real**2 + spectrum.imag**2
    power: Floats = energy @ (_morlet(length, scales, 1.0).T / length) ** 2
    return power


def centred(weeks: Floats) -> Floats:
    """Rows less their mean, with missing (NaN) slots at the mean. A flat row is all zeros."""
    known = ~np.isnan(weeks)
    values = np.where(known, weeks, 0.0)
    values -= (values.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
    values *= known
    values[np.einsum("ij,ij->i", values, values) < _FLAT * weeks.shape[1]] = 0
    return values


def red_noise(weeks: Floats, periods: Floats) -> Floats:
    """The expected wavelet power of AR(1) noise that is fitted to each row: (row, period).

    The rows must be `centred`. The noise has the row's variance and its circular autocorrelation at
    lag 1. `periods` is one list for all rows, or a column with a period for each.
    """
    energy = np.einsum("ij,ij->i", weeks, weeks)
    lagged = np.einsum("ij,ij->i", weeks[:, 1:], weeks[:, :-1]) + weeks[:, 0] * weeks[:, -1]
    a = np.clip(lagged / np.maximum(energy, _FLAT), 0, 0.99)[:, None]
    shape = (1 - a**2) / (1 + a**2 - 2 * a * np.cos(2 * np.pi / periods))
    power: Floats = energy[:, None] / weeks.shape[1] * shape
    return power


def chance_factor(confidence: float, *, local: bool) -> Floats:
    """For each of WEEK_SCALES, the multiple of its expected power that is significant.

    It is the `confidence` quantile of chi^2, divided by the degrees of freedom. `local` is for the
    power at one time; otherwise it is for the mean power over the week.
    """
    averaged = 0 * WEEK_SCALES if local else WEEK_HOURS / (_DECORRELATION * WEEK_SCALES)
    freedom = 2 * np.sqrt(1 + averaged**2)
    factor: Floats = chdtri(freedom, 1 - confidence) / freedom
    return factor


class Rhythms(NamedTuple):
    """Each row's peak of global power. A flat row has a period of NaN and is not significant."""

    period_hours: Floats
    power: Floats
    threshold: Floats
    significant: Flags


def _refined_period(power: Floats, peak: Ints) -> Floats:
    """The period in hours at the top of the parabola through the peak and its two neighbours.

    The scales are 9% apart, so the peak's own period would report 8 hours as 8.4.
    """
    middle = np.clip(peak, 1, len(WEEK_SCALES) - 2)
    below, at, above = (power[np.arange(len(peak)), middle + step] for step in (-1, 0, 1))
    bend = 2 * at - below - above
    inside = (peak == middle) & (bend > 0)
    shift = np.divide(above - below, 2 * bend, out=np.zeros(len(peak)), where=inside)
    period: Floats = WEEK_PERIODS[peak] * 2 ** (shift / _SCALES_PER_OCTAVE)
    return period


def _peaks(weeks: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
    """The period, power and single-scale threshold at each centred row's maximum."""
    power = global_power(weeks, WEEK_SCALES)
    peak = power.argmax(axis=1)
    expected = red_noise(weeks, WEEK_PERIODS[peak][:, None])[:, 0]
    threshold = expected * chance_factor(confidence, local=False)[peak]
    return _refined_period(power, peak), power[np.arange(len(peak)), peak], threshold


@cache
def _search_factor(confidence: float) -> float:
    """The factor that raises a single scale's threshold to allow for picking the best of all.

    It is measured on a fixed sample of white noise.
    """
    noise = np.random.default_rng(0).standard_normal((_NOISE_WEEKS, WEEK_HOURS))
    _, power, threshold = _peaks(centred(noise), confidence)
    return float(np.quantile(power / threshold, confidence))


def whole_cycles(period_hours: Floats) -> Floats:
    """The nearest 168 / k hours: only those periods fit into a week."""
    cycles = np.maximum(np.floor(WEEK_HOURS / period_hours), 1)
    longer, shorter = WEEK_HOURS / cycles, WEEK_HOURS / (cycles + 1)
    return np.where(longer - period_hours <= period_hours - shorter, longer, shorter)


def strongest_rhythms(weeks: Floats, confidence: float) -> Rhythms:
    """The strongest period of each row of 168 hourly values. O(rows)."""
    period, power, threshold = _peaks(centred(weeks), confidence)
    threshold *= _search_factor(confidence)
    period = np.where(power > 0, whole_cycles(period), np.nan)
    return Rhythms(period, power, threshold, power > threshold)
