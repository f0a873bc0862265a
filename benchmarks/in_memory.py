"""Whole calls on one in-memory table, against the libraries that do the nearest thing."""

import warnings
from functools import partial

import fastmob
import numpy as np
import pandas as pd
import polars as pl
import pycwt
import pyspike

import habitus
from benchmarks.harness import faster, heading, seconds
from habitus.native import lempel_ziv, wavelets

WEEK_S = 604_800
rng = np.random.default_rng(0)


def histories(users: int, length: int) -> pd.DataFrame:
    """Sorted visits over four weeks, at a few favourite places and a long tail of others."""
    user = np.repeat(np.arange(users), length)
    second = np.sort(rng.random((users, length)), axis=1).ravel() * (4 * WEEK_S)
    place = (user * 7919 + rng.zipf(1.5, len(user)) % 5000) % 50_000
    time = pd.to_datetime((second * 1e6).astype(np.int64), unit="us", origin="2024-01-01")
    return pd.DataFrame({"user_id": user, "time": time, "location_id": place})


def entropy(label: str, table: pd.DataFrame, target: int, repeats: int = 5) -> None:
    for library, own in ("pandas", table), ("polars", pl.from_pandas(table)):
        theirs = partial(fastmob.trajectory_predictability, own, "user_id", "location_id", "time")
        ours = seconds(partial(habitus.entropy, own), 5)
        faster(f"{label}, {library}", ours, seconds(theirs, repeats), target)


def irregularity() -> None:
    table = histories(40_000, 50)
    table["location_id"] = rng.integers(2, size=len(table))
    ours = seconds(partial(habitus.irregularity, table), 3) / len(habitus.irregularity(table))
    weeks = [[np.sort(rng.random(6)) * WEEK_S for _ in range(4)] for _ in range(2000)]

    def theirs() -> None:
        for chronology in weeks:
            pyspike.isi_distance([pyspike.SpikeTrain(week, (0, WEEK_S)) for week in chronology])

    faster(
        "irregularity against PySpike, a chronology",
        ours * 1e6,
        seconds(theirs, 3) / len(weeks) * 1e6,
        20,
        "µs",
    )


def rhythms() -> None:
    weeks, morlet = rng.standard_normal((20_000, 168)), pycwt.Morlet(6)

    def theirs() -> None:
        for week in weeks[:200]:
            transform, scales, *_ = pycwt.cwt(week - week.mean(), 1, 1 / 8, 2, 42, morlet)
            lag = max(np.corrcoef(week[1:], week[:-1])[0, 1], 0)
            threshold, _ = pycwt.significance(
                week.var(), 1, scales, 1, lag, dof=np.full(43, 168), wavelet=morlet
            )
            np.argmax((np.abs(transform) ** 2).mean(axis=1) / threshold)

    ours = seconds(partial(wavelets.strongest_rhythms, weeks, 0.95), 3) / len(weeks)
    faster("rhythms against pycwt, a user", ours * 1e6, seconds(theirs, 3) / 200 * 1e6, 100, "µs")


def growth() -> None:
    print("\n| LZ kernel, ns a visit | 10,000 visits | 100,000 | 1,000,000 |\n|---|---|---|---|")
    shapes = {
        "constant": np.zeros(10**6),
        "periodic": np.arange(10**6) % 168,
        "random": rng.integers(50, size=10**6),
    }
    for name, symbols in shapes.items():
        calls = {
            n: partial(
                lempel_ziv.match_sums, symbols[:n].astype(np.int32), np.array([0, n], np.int32)
            )
            for n in (10**4, 10**5, 10**6)
        }
        print(f"| {name} |", *(f"{seconds(call, 3) / n * 1e9:.0f} |" for n, call in calls.items()))


warnings.simplefilter("ignore")
heading("In memory. Other: fastmob's trajectory_predictability on 2M visits, unless named.")
for length in 30, 100, 1000:
    table = histories(2_000_000 // length, length)
    entropy(f"users of {length:,}, sorted, integer ids", table, 2)
    text = {name: "id-" + table[name].astype(str) for name in ("user_id", "location_id")}
    entropy(f"users of {length:,}, shuffled, text ids", table.assign(**text).sample(frac=1), 2, 2)
entropy("one user of 100,000", histories(1, 100_000), 100, 1)
irregularity()
rhythms()
growth()
