"""Which candidates are motifs, and the share of days that they cover (motif coverage ratio, MCR).

The *sweep* repeats the selection with the thresholds multiplied by each of `sweep_factors`.
"""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, each_partition, sums_by
from habitus.jobs.motifs.days import Tallies
from habitus.jobs.motifs.spec import MotifSettings
from habitus.model.errors import HabitusError
from habitus.native.motifs.candidates import TOPOLOGY_SHIFT
from habitus.udfs.motifs import counting as udfs
from habitus.udfs.motifs.topology import GROUP_LENGTHS, describe, topology_of


def days_needed(share: float, factor: float, days: int, settings: MotifSettings) -> int:
    """The fewest days that make a motif: over share * factor * days, and at least `min_days`.

    The product is computed in fractions, so that rounding cannot move the threshold.
    """
    return max(
        math.floor(Fraction(str(share)) * Fraction(str(factor)) * days) + 1, settings.min_days
    )


def _factors(settings: MotifSettings) -> list[float]:
    return sorted({1.0, *settings.sweep_factors})


def frequent(
    counts: DataFrame, days: int, activities: list[str], settings: MotifSettings
) -> pd.DataFrame:
    """The candidates that reach the lowest threshold of the sweep, commonest first."""
    share = min(settings.simple_share, settings.complex_share)
    least = days_needed(share, _factors(settings)[0], days, settings)
    found = counts.where(F.col("days") >= least).limit(settings.max_motifs + 1).toArrow()
    if len(found) > settings.max_motifs:
        raise HabitusError(
            f"More than {settings.max_motifs:,} candidates pass the thresholds; raise "
            "motifs.complex_share or motifs.min_days, or else motifs.max_motifs."
        )
    found = found.sort_by([("days", "descending"), ("candidate", "ascending")])
    keys = found["candidate"].to_numpy()
    shapes = [topology_of(code) for code in (keys >> TOPOLOGY_SHIFT).tolist()]
    return (
        pa.table(describe(keys, activities))
        .to_pandas()
        .assign(
            candidate=keys,
            days=found["days"].to_numpy(),
            shape=shapes,
            group=[shape.group for shape in shapes],
            simple=np.array([shape.simple for shape in shapes], bool),
        )
    )


def with_enough_users(
    candidates: pd.DataFrame, days_by_user: DataFrame, least: int
) -> pd.DataFrame:
    """The candidates that at least `least` users have, with their count in a column `users`."""
    if candidates.empty:
        return candidates
    keys = candidates["candidate"].to_numpy()
    parts = each_partition(
        days_by_user, udfs.candidate_users, udfs.CANDIDATE_USERS, candidates=keys
    )
    users = candidates.index.map(sums_by(parts, "position", "users"))
    return candidates.assign(users=users)[users >= least].reset_index(drop=True)


def passing(
    candidates: pd.DataFrame, factor: float, days: int, settings: MotifSettings
) -> pd.DataFrame:
    """The candidates that are motifs when both thresholds are multiplied by `factor`."""
    simple = days_needed(settings.simple_share, factor, days, settings)
    other = days_needed(settings.complex_share, factor, days, settings)
    return candidates[candidates["days"] >= np.where(candidates["simple"], simple, other)]


def coverage(
    days: DataFrame, candidates: pd.DataFrame, tallies: Tallies, settings: MotifSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `motif_topologies` and `motif_sweep` tables, from one pass over the days."""
    total, factors = tallies.days_of_at_least(0), _factors(settings)
    # labels[candidate, column] is the position in `rows` that the candidate counts towards, or -1.
    # Column 0 is for the topologies, and each further column for one factor of the sweep.
    labels = np.full((len(candidates), 1 + len(factors)), -1, np.int32)
    rows: list[dict[str, object]] = []

    def measure(motifs: pd.DataFrame, column: int, min_length: int, **keys: object) -> None:
        labels[motifs.index, column] = len(rows)
        eligible = tallies.days_of_at_least(min_length)
        shapes = motifs["topology"].nunique()
        rows.append(
            {"motifs": len(motifs), "topologies": shapes, "eligible_days": eligible, **keys}
            | {"users": motifs["users"].to_numpy().max(initial=0)}
        )

    for topology, motifs in passing(candidates, 1.0, total, settings).groupby("topology"):
        shape = motifs["shape"].iloc[0]
        measure(motifs, 0, shape.min_length, topology=topology, name=shape.name)
    topologies = len(rows)
    for column, factor in enumerate(factors, 1):
        motifs = passing(candidates, factor, total, settings)
        for group, min_length in GROUP_LENGTHS.items():
            measure(
                motifs[motifs["group"] == group], column, min_length, factor=factor, group=group
            )

    parts = each_batch(
        days, udfs.covered_days, udfs.COVERAGE, candidates["candidate"].to_numpy(), labels
    )
    covered = sums_by(parts, "label", "days")
    table = pd.DataFrame(rows).assign(days=[covered.get(label, 0) for label in range(len(rows))])
    table["mcr"] = table["days"] / table["eligible_days"]
    return table[:topologies], table[topologies:]
