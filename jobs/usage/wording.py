"""A community's pattern in words."""

from itertools import groupby

import pandas as pd

from habitus.udfs.usage import VIEWS

VIEW_WORDS = {
    "time_service": "what and when",
    "scene_service": "what and where",
    "time_scene": "where and when",
}
_LEADING_SHARE, _LEADING_LABELS = 0.5, 3


def _hours(leading: list[str]) -> str:
    hours = sorted(map(int, leading))
    runs = [
        [hour for _, hour in run]
        for _, run in groupby(enumerate(hours), lambda pair: pair[1] - pair[0])
    ]
    if len(runs) > 1 and hours[0] == 0 and hours[-1] == 23:
        runs[-1] += runs.pop(0)
    if len(hours) > 14 or len(runs) > _LEADING_LABELS:
        return "throughout the day"
    return ", ".join(f"{run[0]:02}:00–{run[-1] + 1:02}:00" for run in runs)


def in_words(view: str, pattern: pd.DataFrame) -> str:
    """The labels and hours that carry at least half as much of a pattern as the leading one."""
    words = {}
    for axis, side in zip(VIEWS[view], ("row", "column"), strict=True):
        totals = pattern.groupby(side)["users"].sum().sort_values(ascending=False, kind="stable")
        leading = totals.index[totals >= _LEADING_SHARE * totals.max()].tolist()
        words[axis] = _hours(leading) if axis == "hour" else ", ".join(leading[:_LEADING_LABELS])
    parts = words.get("service"), words.get("scene") and f"at {words['scene']}", words.get("hour")
    return "; ".join(filter(None, parts))
