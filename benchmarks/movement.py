"""The measures of movement in memory, as whole calls beside fastmob's on the same table."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import fastmob
import numpy as np
import pandas as pd
import polars as pl

import habitus
from benchmarks.harness import SCALE, faster, heading, seconds

ROWS = round(4_000_000 * SCALE)
NAMES = {"uid_col": "user_id", "datetime_col": "time", "lat_col": "lat", "lng_col": "lon"}
rng = np.random.default_rng(0)


def clock(second: np.ndarray) -> pd.DatetimeIndex:
    return pd.to_datetime(second * 10**6, unit="us", origin="2024-01-01")


def visits(length: int = 200) -> pd.DataFrame:
    """Eight weeks of visits with ends, at a few favourite places and a long tail of others."""
    user = np.arange(ROWS) // length
    gap_s = rng.integers(600, 2 * 56 * 86_400 // length, (ROWS // length, length))
    second = gap_s.cumsum(axis=1).ravel()
    rank = (rng.zipf(1.5, ROWS) - 1) % 5000
    place = (user * 7919 + rank) % 50_000
    lat, lon = rng.random((2, 50_000)) * 0.3 + [[48.0], [11.0]]
    columns = {"user_id": user, "time": clock(second), "end_time": clock(second + 500)}
    purpose = np.array(["HOME", "WORK", "OTHER"], object)[np.minimum(rank, 2)]
    return pd.DataFrame(
        columns | {"location_id": place, "lat": lat[place], "lon": lon[place], "purpose": purpose}
    )


def fixes(length: int = 2000) -> pd.DataFrame:
    """A fix every two minutes. People stand for about two hours, and then move for a while."""
    user, is_moving = np.arange(ROWS) // length, np.repeat(rng.random(ROWS // 10) < 0.15, 10)
    walked = (rng.normal(0, 0.004, (2, ROWS)) * is_moving).reshape(2, -1, length).cumsum(axis=2)
    lat, lon = walked.reshape(2, -1) + rng.normal(0, 0.0001, (2, ROWS)) + [[48.0], [11.0]]
    time = clock(np.arange(ROWS) % length * 120)
    return pd.DataFrame({"user_id": user, "time": time, "lat": lat, "lon": lon})


def forms(table: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    ids = [name for name in ("user_id", "location_id") if name in table]
    mixed = table.assign(**{name: "id-" + table[name].astype(str) for name in ids}).sample(frac=1)
    for label, rows in ("sorted, integer ids", table), ("shuffled, text ids", mixed):
        yield f"{label}, pandas", rows.reset_index(drop=True)
        yield f"{label}, polars", pl.from_pandas(rows)


ON_VISITS = {
    "radius of gyration": ("radius_of_gyration", partial(fastmob.radius_of_gyration, **NAMES)),
    "jump lengths": ("jump_lengths", partial(fastmob.jump_lengths, **NAMES)),
    "homes": ("homes", partial(fastmob.home_location, **NAMES)),
    "flows": ("flows", partial(fastmob.trajectory_to_od, **NAMES)),
    "day shapes": (
        "day_shapes",
        partial(
            fastmob.daily_motifs,
            uid_col="user_id",
            location_col="location_id",
            purpose_col="purpose",
            datetime_col="time",
            end_datetime_col="end_time",
        ),
    ),
}
ON_FIXES = {"stays": ("stays", partial(fastmob.stay_locations, minutes_for_a_stop=30, **NAMES))}


def check_agreement(table: pd.DataFrame) -> None:
    """Where the definitions are the same, so are the results. fastmob gives kilometres."""
    ours = habitus.mobility(table)
    for column, theirs in {
        "radius_of_gyration_m": fastmob.radius_of_gyration,
        "distance_m": fastmob.distance_straight_line,
        "longest_jump_m": fastmob.maximum_distance,
        "k_radius_m": fastmob.k_radius_of_gyration,
    }.items():
        error = np.abs(ours[column] / (1000 * theirs(table, **NAMES).iloc[:, 1]) - 1)
        print(f"{column} is within 0.01% of fastmob's for {(error < 1e-4).mean():.1%} of users.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    check_agreement(visits()[: ROWS // 10])
    heading(f"Movement in memory, on {ROWS:,} rows. Other: fastmob.")
    for make, works in (visits, ON_VISITS), (fixes, ON_FIXES):
        for form, table in forms(make()):
            for work, (name, theirs) in works.items():
                ours = seconds(partial(getattr(habitus, name), table), 5)
                faster(f"{work}, {form}", ours, seconds(partial(theirs, table), 3), 2)
