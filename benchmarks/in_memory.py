"""Whole calls on one in-memory table, against the libraries that do the nearest thing."""

import subprocess
import time
import warnings
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path

import fastmob
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pycwt
import pyspike
from scipy.optimize import curve_fit
from scipy.spatial.distance import pdist

import habitus
from benchmarks.harness import UV, faster, heading, scratch, seconds
from habitus.native import usage as divergence
from habitus.native.motifs import candidates as motifs
from habitus.native.predictability import lempel_ziv, wavelets
from habitus.udfs.shared.arrow import as_binary, from_binary, owners
from habitus.udfs.synth import visits as city

WEEK_S = 604_800
rng = np.random.default_rng(0)


def histories(users: int, length: int) -> pd.DataFrame:
    """Sorted visits over four weeks, at a few favourite places and a long tail of others."""
    user = np.repeat(np.arange(users), length)
    second = np.sort(rng.random((users, length)), axis=1).ravel() * (4 * WEEK_S)
    place = (user * 7919 + rng.zipf(1.5, len(user)) % 5000) % 50_000
    clock = pd.to_datetime((second * 1e6).astype(np.int64), unit="us", origin="2024-01-01")
    return pd.DataFrame({"user_id": user, "time": clock, "location_id": place})


def entropy(label: str, table: pd.DataFrame, target: int, repeats: int = 5) -> None:
    for library, own in ("pandas", table), ("polars", pl.from_pandas(table)):
        theirs = partial(fastmob.trajectory_predictability, own, "user_id", "location_id", "time")
        ours = seconds(partial(habitus.entropy, own, shuffled=False), 5)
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


def graph_features() -> None:
    table = histories(5000, 200)
    table[["lat", "lon"]] = (
        np.column_stack([table["location_id"] % 97, table["location_id"] % 89]) / 300
    )

    def theirs() -> None:
        for _, own in table[: 20 * 200].groupby("user_id"):
            graph = nx.DiGraph()
            for (a, b), count in Counter(pairwise(own["location_id"])).items():
                graph.add_edge(a, b, weight=count)
            for values in (
                dict(graph.out_degree()).values(),
                nx.get_edge_attributes(graph, "weight").values(),
            ):
                falling = np.sort(list(values))[::-1] / max(values)
                curve_fit(
                    lambda rank, beta: rank**-beta,
                    np.arange(1.0, len(falling) + 1),
                    falling,
                    bounds=(0, 5),
                )
            np.quantile(np.hypot(*np.diff(own[["lat", "lon"]], axis=0).T), [0.5, 0.9])
            home = node = max(graph, key=graph.out_degree)
            walked = []
            for _ in range(5000):
                weights = np.array([edge["weight"] for edge in graph[node].values()])
                node = (
                    rng.choice(list(graph[node]), p=weights / weights.sum())
                    if len(weights)
                    else home
                )
                walked.append(node)
            np.diff(np.flatnonzero(np.array(walked) == home)).mean(), Counter(walked).most_common()

    ours = seconds(partial(habitus.graph_features, table), 3) / 5000
    faster(
        "graph features against networkx, a user", ours * 1e3, seconds(theirs) / 20 * 1e3, 100, "ms"
    )


def distances() -> None:
    shares = rng.dirichlet(np.full(432, 0.05), 5000)
    smooth = 0.99 * shares[:500] + 0.01 / 432
    pairs = seconds(partial(pdist, smooth, lambda p, q: ((p - q) * np.log2(p / q)).sum() / 2))
    ours = seconds(partial(divergence.distances, shares, 0.01), 2)
    faster(
        "KL distances of 5,000 users against pdist (timed on 500)",
        ours,
        pairs * 5000 * 4999 / (500 * 499),
        20,
    )


def motif_kernel() -> None:
    """Raphtory counts 3-edge motifs without types; each day is a graph of its own for it."""
    taps = city.taps(
        pa.record_batch({"id": np.arange(20_000)}), city.Population(20_000, 28, 0)
    ).to_pandas()
    activity, names = pd.factorize(taps["activity"])
    bounds = np.flatnonzero(
        np.r_[True, taps["card_id"].to_numpy()[1:] != taps["card_id"].to_numpy()[:-1], True]
    )
    time_us = taps["tap_time"].dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64)
    arrays = (
        time_us,
        (time_us - 4 * 3600 * 10**6) // (86_400 * 10**6),
        activity.astype(np.int32),
        bounds.astype(np.int32),
    )

    def ours() -> None:
        steps, days, *_ = motifs.day_sequences(*arrays, 600 * 10**6)
        distinct, weights = as_binary(steps, days).value_counts().flatten()
        motifs.count_candidates(*from_binary(distinct, np.int16), weights.to_numpy(), 10**9)

    steps, days, *_ = motifs.day_sequences(*arrays, 600 * 10**6)
    day = owners(days).astype(np.int64)
    node, inside = day * len(names) + steps, day[1:] == day[:-1]
    edges = pd.DataFrame(
        {"time": np.arange(inside.sum()), "src": node[:-1][inside], "dst": node[1:][inside]}
    )
    with scratch() as folder:
        edges.to_parquet(path := f"{folder}/edges.parquet")
        script = Path(__file__).with_name("raphtory_motifs.py")
        theirs = float(subprocess.check_output([UV, "run", "--quiet", "--script", script, path]))
    each = (taken / len(edges) * 1e9 for taken in (seconds(ours, 3, time.process_time), theirs))
    faster("motif kernel against Raphtory, CPU time an edge", *each, 20, "ns")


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
    entropy(f"users of {length:,}, sorted, integer ids", table, 3)
    text = {name: "id-" + table[name].astype(str) for name in ("user_id", "location_id")}
    entropy(f"users of {length:,}, shuffled, text ids", table.assign(**text).sample(frac=1), 3, 2)
entropy("one user of 100,000", histories(1, 100_000), 3, 1)
irregularity()
rhythms()
graph_features()
distances()
motif_kernel()
growth()
