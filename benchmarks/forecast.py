"""The forecast beside fastmob's Markov model, on each user's last ten visits."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from fastmob.models.next_location import NextLocationPredictor

import habitus
from benchmarks.harness import faster, heading, seconds
from benchmarks.movement import ROWS, visits

HELD_OUT = 10


def theirs(table: pl.DataFrame, order: int) -> float:
    model = NextLocationPredictor(order).fit(table, "location_id", "user_id", "time")
    return model.evaluate(n_holdout=HELD_OUT)


def hits(table: pd.DataFrame) -> float:
    scores = habitus.forecast_accuracy(table, min_visits=2)
    return (scores["accuracy"] * scores["predictions"]).sum()


def real_data(folder: Path) -> dict[str, pd.DataFrame]:
    rows = pd.read_csv(next((folder / "foursquare_phoenix").glob("*.csv*")), encoding="latin-1")
    time = pd.to_datetime(rows["Local_Time"]) + pd.to_timedelta(rows["TimeZone"], "m")
    phoenix = pd.DataFrame(
        {"user_id": rows["UserId"], "time": time, "location_id": rows["VenueId"]}
    )
    names = ["user_id", "time", "lat", "lon", "location_id"]
    gowalla = pd.read_table(folder / "gowalla_snap_nyc/gowalla_events.csv.gz", names=names)
    local = pd.to_datetime(gowalla["time"]).dt.tz_convert("America/New_York").dt.tz_localize(None)
    return {"Phoenix": phoenix, "Gowalla": gowalla.assign(time=local)[phoenix.columns]}


if folder := os.environ.get("HABITUS_REAL_DATA"):
    print("\n| Accuracy | habitus | fastmob, orders 0, 1 and 2 |\n|---|---|---|")
    for name, table in real_data(Path(folder)).items():
        table = table.drop_duplicates(["user_id", "time"]).sort_values(["user_id", "time"])
        table = table[table.groupby("user_id")["time"].transform("size") >= 20]
        earlier = table[table.groupby("user_id").cumcount(ascending=False) >= HELD_OUT]
        ours = (hits(table) - hits(earlier)) / (len(table) - len(earlier))
        others = np.round([theirs(pl.from_pandas(table), order) for order in range(3)], 3)
        print(f"| {name} | {ours:.3f} | {', '.join(map(str, others))} |")

heading(f"Whole calls on {ROWS:,} visits. habitus guesses them all, and fastmob {HELD_OUT} a user.")
table = pl.from_pandas(visits()[["user_id", "time", "location_id"]])
faster(
    "forecast_accuracy against fit and evaluate",
    seconds(partial(habitus.forecast_accuracy, table), 2),
    seconds(partial(theirs, table, 1)),
    2,
)
