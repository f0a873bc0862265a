"""`python -m benchmarks.calibration [FINDING]...` prints the table of docs/findings.md."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd

from benchmarks.calibration.trials import TRIALS, all_outcomes
from benchmarks.harness import SCALE
from habitus.engine.machine import cores

SEEDS = range(round(100 * SCALE))


def share_above_chance(found: pd.DataFrame) -> float:
    return (found["verdict"] == "above_chance").mean()


def coverage(found: pd.DataFrame) -> float:
    """The share of the intervals that hold the truth, which is the mean over the data sets."""
    truth = found["value"].mean()
    return ((found["low"] <= truth) & (truth <= found["high"])).mean()


def cell(share: float, *, is_met: bool) -> str:
    return f"{share:.0%}{'' if is_met else ': MISSED'}"


def print_table(names: list[str]) -> None:
    print(
        f"\nOf {len(SEEDS)} data sets of each kind\n\n| Finding | Passes without the structure "
        "(at most 3%) | Passes with it (at least 90%) | Intervals that hold the truth "
        "(at least 90%) |\n|---|---|---|---|"
    )
    # A job on so little data keeps only one core busy.
    with ProcessPoolExecutor(cores(), get_context("spawn")) as pool:
        by_seed = list(pool.map(partial(all_outcomes, names), SEEDS))
    for finding, by_finding in zip(names, zip(*by_seed, strict=True), strict=True):
        lacking, planted = map(pd.DataFrame, zip(*by_finding, strict=True))
        if (lacking["verdict"] == "too_little_data").any():
            sys.exit(f"Some data sets are too small to test {finding}, so they would flatter it.")
        false, found = share_above_chance(lacking), share_above_chance(planted)
        held = coverage(planted)
        cells = (
            cell(false, is_met=false <= 0.03),
            cell(found, is_met=found >= 0.9),
            cell(held, is_met=held >= 0.9),
        )
        print(f"| `{finding}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    print_table(sys.argv[1:] or [*TRIALS])
