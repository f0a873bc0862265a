"""Entropies, Fano's bound, weekly states and their rhythms, straight from the formulas."""

from collections import Counter, defaultdict
from math import log2, pi, sqrt

import numpy as np
from scipy.stats import chi2

from twins.stays import centroid, distance_m
from twins.visits import local_time

OMEGA_0 = 6
PERIOD_PER_SCALE = 4 * pi / (OMEGA_0 + sqrt(2 + OMEGA_0**2))  # 1.03304


def contains(seq, block):
    """Whether `block` lies, unbroken, inside `seq`."""
    return any(seq[i : i + len(block)] == block for i in range(len(seq) - len(block) + 1))


def lz_sum(seq):
    """Σ (m + 1), where m is the longest block from a position that also lies wholly before it."""
    seq = list(seq)
    total = 0
    for i in range(len(seq)):
        m = 0
        while i + m < len(seq) and contains(seq[:i], seq[i : i + m + 1]):
            m += 1
        total += m + 1
    return total


def shannon(seq):
    """−Σ p log p over the places, in bits."""
    shares = [count / len(seq) for count in Counter(seq).values()]
    return sum(-p * log2(p) for p in shares)


def entropies(seq, min_visits=20):
    """(random, Shannon, Lempel-Ziv) entropy in bits. The last is None below `min_visits`."""
    n = len(seq)
    lz = n * log2(n) / lz_sum(seq) if n >= min_visits else None
    return log2(len(set(seq))), shannon(seq), lz


def fano(entropy, n):
    """The Π in [1/n, 1] for which entropy = H(Π) + (1 − Π) log(n − 1), by bisection."""
    if n == 1 or entropy <= 0:
        return 1.0
    if entropy >= log2(n):
        return 1 / n
    low, high = 1 / n, 1.0
    while high - low > 1e-15:
        p = (low + high) / 2
        # The right-hand side falls from log n to 0 as Π rises.
        if -p * log2(p) - (1 - p) * log2(1 - p) + (1 - p) * log2(n - 1) > entropy:
            low = p
        else:
            high = p
    return (low + high) / 2


def slot_predictability(visits_of_one_user, bin_hours):
    """{slot: Π} for the slots of the week with 2 visits or more; slot 0 starts Monday 00:00."""
    slots = defaultdict(list)
    for visit in visits_of_one_user:
        clock = local_time(visit)
        slots[(clock.weekday() * 24 + clock.hour) // bin_hours].append(visit.location)
    return {
        slot: fano(shannon(locations), len(set(locations)))
        for slot, locations in slots.items()
        if len(locations) >= 2
    }


def radius_of_gyration_m(lats, lons):
    """The root mean square great-circle distance of the points from their spherical centroid."""
    centre = centroid(lats, lons)
    squares = [distance_m(point, centre) ** 2 for point in zip(lats, lons, strict=True)]
    return sqrt(sum(squares) / len(squares))


def engagement(visits_of_one_user):
    """Local days with 2 visits or more, per 30 days from the first day to the last, inclusive."""
    visits_on = Counter(local_time(visit).date() for visit in visits_of_one_user)
    span_days = (max(visits_on) - min(visits_on)).days + 1
    busy_days = sum(1 for count in visits_on.values() if count >= 2)
    return 30 * busy_days / span_days


def wavelet_power(series, dt, scales, pad_to=None):
    """|W|² as [scale, time], by the Morlet transform of Torrence and Compo 1998, equations 3 to 6.

    The mean is removed first. Zeros then fill the series up to `pad_to` values; without them it
    is a circle. As in their equation 5, the Nyquist frequency counts as positive.
    """
    n = pad_to or len(series)
    padded = np.zeros(n)
    padded[: len(series)] = np.asarray(series) - np.mean(series)
    spectrum = np.fft.fft(padded)
    omega = np.array([2 * pi * (k if k <= n / 2 else k - n) / (n * dt) for k in range(n)])
    power = []
    for scale in scales:
        morlet = pi**-0.25 * (omega > 0) * np.exp(-((scale * omega - OMEGA_0) ** 2) / 2)
        transform = np.fft.ifft(spectrum * sqrt(2 * pi * scale / dt) * morlet)
        power.append(np.abs(transform[: len(series)]) ** 2)
    return np.array(power)


def red_noise_threshold(series, scales, local=False):
    """The 95% level of global (or local) power at each scale, for a circular series with dt = 1.

    The variance has divisor n. A constant series has a level of 0.
    """
    n = len(series)
    x = np.asarray(series) - np.mean(series)
    variance = sum(x[t] ** 2 for t in range(n)) / n
    covariance = sum(x[t] * x[(t + 1) % n] for t in range(n)) / n
    a = min(max(covariance / variance, 0), 0.99) if variance > 0 else 0
    levels = []
    for scale in scales:
        period = PERIOD_PER_SCALE * scale
        red_noise = (1 - a**2) / (1 + a**2 - 2 * a * np.cos(2 * pi / period))
        freedom = 2 if local else 2 * sqrt(1 + (n / (2.32 * scale)) ** 2)
        levels.append(variance * red_noise * chi2.ppf(0.95, freedom) / freedom)
    return np.array(levels)
