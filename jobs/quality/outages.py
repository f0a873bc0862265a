"""Outages: days with far fewer rows than the same weekday has in the surrounding weeks."""

import numpy as np
import pandas as pd

from habitus.jobs.quality.spec import QualitySettings
from habitus.udfs.shared.strays import Bulk

# In sparse data a day can be empty by chance, so a gap of fewer rows than this proves nothing.
NOTABLE_ROWS = 10


def every_day(counts: pd.DataFrame, bulk: Bulk, settings: QualitySettings) -> pd.DataFrame:
    """Fill in the empty days of `counts`, and add the columns usual_rows and outage.

    `counts` has rows and users by day number. Only days within the `bulk` are filled in and judged.
    Stray days outside it are kept, and are never outages.
    """
    days = counts.reindex(range(bulk.first_day, bulk.last_day + 1), fill_value=0)
    weeks = range(-settings.outage_weeks, settings.outage_weeks + 1)
    around = pd.concat([days["rows"].shift(7 * week) for week in weeks if week], axis=1)
    usual = around.median(axis=1)
    # Deep inside a long gap the weeks around are empty too, so the nearest days with data stand in.
    with_data = days["rows"].where(days["rows"] > 0).groupby(days.index % 7)
    nearest = np.minimum(with_data.ffill(), with_data.bfill())
    usual = usual.mask((days["rows"] == 0) & (usual == 0) & (nearest >= NOTABLE_ROWS), nearest)
    days = days.assign(usual_rows=usual, outage=days["rows"] < settings.outage_share * usual)
    strays = counts.drop(days.index, errors="ignore").assign(usual_rows=np.nan, outage=False)
    return pd.concat([days, strays] if len(strays) else [days]).sort_index()


def stretches(days: pd.DataFrame) -> pd.DataFrame:
    """Each run of outage days: first_day, last_day, days and missing_rows."""
    missing = days.assign(day=days.index, missing=days["usual_rows"] - days["rows"])
    runs = missing[days["outage"]].groupby((~days["outage"]).cumsum())
    return runs.agg(
        first_day=("day", "min"),
        last_day=("day", "max"),
        days=("day", "size"),
        missing_rows=("missing", "sum"),
    )
