"""Counts an input's records, and refuses one of which too many are unfit."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from habitus.ingest.ledger import digest_parts
from habitus.ingest.records.prepare import Prepared
from habitus.model.errors import HabitusError
from habitus.model.schema import Table
from habitus.model.wording import counted

MAX_REJECTED_SHARE = 0.05
_FLAGS = {
    "bad_coordinates": "Dropped the impossible coordinates of {}, and kept the rest.",
    "unlisted": "The places file does not list the place of {}.",
}


@dataclass(frozen=True)
class Tally:
    """The records of an input. A journey's exit is a record, but not a row of its own.

    `groups` has a row for each source, reason and whether its records are `left_out`.
    """

    groups: pd.DataFrame

    @property
    def records(self) -> int:
        return int(self.groups["records"].sum())

    @property
    def left_out(self) -> int:
        return int(self.groups["records"][self.groups["left_out"]].sum())

    @property
    def fit(self) -> pd.DataFrame:
        return self.groups[self.groups["reason"].isna() & ~self.groups["left_out"]]

    @property
    def fit_records(self) -> int:
        return int(self.fit["records"].sum())

    @property
    def rejected(self) -> Counter[str]:
        counts = self.groups[~self.groups["left_out"]].groupby("reason")["records"].sum()
        return Counter({reason: int(count) for reason, count in counts.items()})

    def describe(self, outcome: str) -> list[str]:
        """`outcome` says what became of the fit records."""
        exits = int(self.groups["is_exit"].sum())
        rows = counted(self.records - exits, "row")
        read = f"{rows}, with their exits {self.records:,} visits" if exits else rows
        left_out = f", {self.left_out:,} left out" if self.left_out else ""
        lines = [f"Read {read}: {outcome}, {self.rejected.total():,} rejected{left_out}."]
        lines += [f"Rejected, {count:,}: {why}." for why, count in self.rejected.most_common()]
        if self.left_out:
            lines.append(
                f"Left out, {self.left_out:,}: the person has been forgotten; `habitus forget "
                "--lift USER` lets their rows in again."
            )
        flagged = ((note, int(self.fit[flag].sum())) for flag, note in _FLAGS.items())
        return lines + [note.format(counted(count, "row")) for note, count in flagged if count]


def count(prepared: Prepared, table: Table, left_out: Column, in_swap: Column) -> Tally:
    """One pass over all the records."""
    time_us = F.unix_micros("time")
    values = (name for name, kind, _ in table.columns if "<" not in kind)
    groups = prepared.rows.groupBy("source", "reason", left_out.alias("left_out")).agg(
        F.count("*").alias("records"),
        F.min(time_us).alias("first_us"),
        F.max(time_us).alias("last_us"),
        F.count_if(in_swap).alias("in_swap"),
        *(F.count_if(flag).alias(flag) for flag in ("is_exit", *_FLAGS)),
        *digest_parts("row_keys", F.xxhash64(*prepared.key)),
        *digest_parts("row_values", F.xxhash64(*values, "reason")),
    )
    return Tally(groups.toArrow().to_pandas(integer_object_nulls=True))


def too_many_rejects(prepared: Prepared, tally: Tally) -> HabitusError | None:
    rejected = tally.rejected.total()
    if rejected <= MAX_REJECTED_SHARE * tally.records:
        return None
    [(reason, _)] = tally.rejected.most_common(1)
    [(source, raw, _)] = prepared.as_rejects(F.col("reason") == reason).take(1)
    cause, _, fix = reason.partition("; ")
    return HabitusError(
        f"Nothing was written, as {rejected:,} of {counted(tally.records, 'row')} would be "
        f"rejected, most often because of this: {cause}, as in {raw[:300]} in "
        f"{prepared.read.path_of(source)}; {fix or 'mend those rows or the --map'}."
    )
