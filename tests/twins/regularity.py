"""Irregularity (Kreuz's ISI-diversity) of visit times, one pooled segment at a time."""

from collections import defaultdict
from datetime import datetime, time, timedelta
from itertools import pairwise
from math import sqrt

from twins.visits import local_time


def interval_width(offsets, width, u):
    """The width of the interval between one window's fences that holds `u`, in [0, width)."""
    fences = [0, *offsets, width]
    return min(f for f in fences if f > u) - max(f for f in fences if f <= u)


def irregularity(windows, width):
    """The mean over a window of c(u). `windows` holds each window's list of visit offsets."""
    pooled = sorted({0, width, *(offset for offsets in windows for offset in offsets)})
    integral = 0.0
    for left, right in pairwise(pooled):
        widths = [interval_width(offsets, width, left) for offsets in windows]
        mean = sum(widths) / len(widths)
        deviation = sqrt(sum((w - mean) ** 2 for w in widths) / (len(widths) - 1))
        integral += deviation / mean * (right - left)
    return integral / width


def periods(first_day, last_day, window_days, windows):
    """[(first day, number of windows)] for each period that ends on or before `last_day`."""
    whole_windows = ((last_day - first_day).days + 1) // window_days
    if 2 <= whole_windows < windows:
        return [(first_day, whole_windows)]
    return [
        (first_day + timedelta(days=i * windows * window_days), windows)
        for i in range(whole_windows // windows)
    ]


def chronologies(visits, window_days=7, windows=4, min_visits=2, start=None):
    """{(user, location, period's first date): (visits, irregularity)} for those that are scored.

    Periods run from the date `start`, or else from the data's first local day. Visits at one
    local time count once.
    """
    if not visits:
        return {}
    clocks = defaultdict(set)
    for visit in visits:
        clocks[visit.user, visit.location].add(local_time(visit))
    days = [local_time(visit).date() for visit in visits]
    width = timedelta(days=window_days)

    scored = {}
    for first_day, window_count in periods(start or min(days), max(days), window_days, windows):
        openings = [datetime.combine(first_day, time.min) + i * width for i in range(window_count)]
        for (user, location), times in clocks.items():
            offsets = [
                [(t - opening).total_seconds() for t in times if opening <= t < opening + width]
                for opening in openings
            ]
            counts = [len(window) for window in offsets]
            if min(counts) >= min_visits:
                score = irregularity(offsets, width.total_seconds())
                scored[user, location, first_day] = (sum(counts), score)
    return scored


def random_irregularity(counts, draws, rng):
    """The mean score of `draws` sets of uniform times, with `counts[n]` of them in window n.

    `rng` is a NumPy generator or a `random.Random`.
    """
    scores = [
        irregularity([[rng.random() for _ in range(count)] for count in counts], 1)
        for _ in range(draws)
    ]
    return sum(scores) / draws
