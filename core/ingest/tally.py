"""Counts an input's records, and refuses one of which too many are unfit."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from habitus.engine.columns import hash_of
from habitus.ingest.ledger import digest_parts
from habitus.ingest.records.prepare import Prepared
from habitus.model.errors import HabitusError, NoInputError
from habitus.model.reasons import FORGOTTEN
from habitus.model.schema import Table
from habitus.model.wording import counted

_FLAGS = {
    "bad_coordinates": "Kept {} but dropped the coordinates, which are impossible.",
    "unlisted": "The places file does not list the place of {}.",
}


@dataclass(frozen=True)
class Tally:
    """The counts of an input's records. A journey's row gives two records: its entry and its exit.

    `groups` has a row for each combination of `source`, `reason` (why rejected) and `left_out` (why
    left out). Records with neither are fit.
    """

    groups: pd.DataFrame

    @property
    def records(self) -> int:
        return int(self.groups["records"].sum())

    @property
    def left_out(self) -> Counter[str]:
        return _records_by(self.groups, "left_out")

    @property
    def fit(self) -> pd.DataFrame:
        return self.groups[self.groups["reason"].isna() & self.groups["left_out"].isna()]

    @property
    def fit_records(self) -> int:
        return int(self.fit["records"].sum())

    @property
    def rejected(self) -> Counter[str]:
        return _records_by(self.groups[self.groups["left_out"].isna()], "reason")

    def describe(self, outcome: str) -> list[str]:
        """The lines of the summary. `outcome` says what became of the fit records."""
        exits = int(self.groups["is_exit"].sum())
        rows = counted(self.records - exits, "row")
        read = f"{rows}, with their exits {self.records:,} visits" if exits else rows
        left_out = f", {self.left_out.total():,} left out" if self.left_out else ""
        lines = [f"Read {read}: {outcome}, {self.rejected.total():,} rejected{left_out}."]
        lines += [f"Rejected, {count:,}: {why}." for why, count in self.rejected.most_common()]
        lines += [f"Left out, {count:,}: {why}." for why, count in self.left_out.most_common()]
        flagged = ((note, int(self.fit[flag].sum())) for flag, note in _FLAGS.items())
        return lines + [note.format(counted(count, "row")) for note, count in flagged if count]


def _records_by(groups: pd.DataFrame, column: str) -> Counter[str]:
    return Counter(
        {why: int(count) for why, count in groups.groupby(column)["records"].sum().items()}
    )


def count(prepared: Prepared, table: Table, left_out: Column, in_swap: Column) -> Tally:
    """Count the records by source and outcome in one pass, with their time range and digests."""
    time_us = F.unix_micros("time")
    values = (name for name, kind, _ in table.columns if "<" not in kind)
    unplaced = F.col("location_id").isNull() if "location_id" in table.names else F.lit(False)
    hashes = {
        "row_keys": hash_of(*prepared.key),
        "row_values": hash_of(*values, "direction", "reason"),
    }
    groups = (
        prepared.rows.withColumns(hashes)
        .groupBy("source", "reason", left_out.alias("left_out"))
        .agg(
            F.count("*").alias("records"),
            F.min(time_us).alias("first_us"),
            F.max(time_us).alias("last_us"),
            F.count_if(unplaced).alias("unplaced"),
            F.count_if(in_swap).alias("in_swap"),
            *(F.count_if(flag).alias(flag) for flag in ("is_exit", *_FLAGS)),
            *(part for name in hashes for part in digest_parts(name)),
        )
    )
    return Tally(groups.toArrow().to_pandas(integer_object_nulls=True))


def too_few_fit(prepared: Prepared, tally: Tally) -> HabitusError | None:
    """An error if every row is left out, or the share of rejects is over `--max-rejected`.

    For both tests, the rows of forgotten people count as wanted rows, and not as left out.
    """
    unwanted = tally.left_out - Counter({FORGOTTEN: tally.records})
    wanted, rejected = tally.records - unwanted.total(), tally.rejected.total()
    if not wanted:
        [(why, _)] = unwanted.most_common(1)
        return NoInputError(f"Nothing was written, as every row is left out: {why}.")
    if rejected <= prepared.options.max_rejected * wanted:
        return None
    [(reason, _)] = tally.rejected.most_common(1)
    [(source, raw, _)] = prepared.as_rejects(F.col("reason") == reason, limit=1).collect()
    cause, _, fix = reason.partition("; ")
    fix = fix or "mend those rows or the --map, or name a value that means none with --missing"
    return HabitusError(
        f"Nothing was written, as {rejected:,} of {counted(wanted, 'row')} would be rejected, most "
        f"often because of this: {cause}, as in {raw[:300]} in {source}; {fix}. --max-rejected "
        "allows a larger share."
    )
